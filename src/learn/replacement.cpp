#include "learn/replacement.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

#include "numerics/linalg.hpp"
#include "numerics/products.hpp"
#include "numerics/vectors.hpp"

namespace spinodal {
namespace {

constexpr double kTwinCosine = 0.85;
constexpr double kUnusedShare = 0.4;  ///< of the median atom's power
constexpr Index kWorstOneIn = 10;
constexpr Index kFewestWorst = 8;

/// What each atom explains.
std::vector<double> powers(const Matrix& gram, const Matrix& x) {
  std::vector<double> power(gram.rows());
  for (Index p = 0; p < x.cols(); ++p) {
    for (Index j = 0; j < gram.rows(); ++j) power[j] += gram(j, j) * x(j, p) * x(j, p);
  }
  return power;
}

}  // namespace

std::vector<Index> atoms_by_use(const Matrix& f, const Matrix& x) {
  const Matrix gram = product(whole(f).t(), whole(f));
  std::vector<double> use = powers(gram, x);
  for (Index j = 0; j < gram.rows(); ++j) {
    double nearest = 0;
    for (Index k = 0; k < gram.rows(); ++k) {
      if (k != j) nearest = std::fmax(nearest, gram(k, j) * gram(k, j) / (gram(j, j) * gram(k, k)));
    }
    use[j] *= 1 - nearest;
  }
  std::vector<Index> order(use.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](Index j) { return use[j]; });
  return order;
}

std::optional<Index> wasted_atom(const Matrix& f, const Matrix& x, Index atoms) {
  const Matrix gram = product(columns(f, 0, atoms).t(), columns(f, 0, atoms));
  std::vector<double> power = powers(gram, x);
  std::optional<Index> twin;
  double nearest = kTwinCosine;
  for (Index j = 0; j < atoms; ++j) {
    for (Index k = 0; k < j; ++k) {
      const double cosine = std::abs(gram(k, j)) / std::sqrt(gram(j, j) * gram(k, k));
      if (!(cosine > nearest)) continue;
      nearest = cosine;
      twin = power[j] < power[k] ? j : k;
    }
  }
  if (twin) return twin;
  const Index least = std::ranges::min_element(power) - power.begin();
  const double least_power = power[least];
  std::ranges::nth_element(power, power.begin() + atoms / 2);
  return least_power < kUnusedShare * power[atoms / 2] ? std::optional(least) : std::nullopt;
}

std::vector<double> missing_direction(const Matrix& residual, std::span<const double> misfit) {
  const Index count = std::min(residual.cols(), std::max(kFewestWorst, residual.cols() / kWorstOneIn));
  std::vector<Index> order(residual.cols());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::partial_sort(order, order.begin() + count, std::greater(), [&](Index p) { return misfit[p]; });
  Matrix worst(residual.rows(), count);
  for (Index k = 0; k < count; ++k) std::ranges::copy(residual.col(order[k]), worst.col(k).begin());
  return leading_direction(worst);
}

void replace_atom(Index atom, const Matrix& residual, Matrix& f, Matrix& x) {
  std::vector<double> misfit(residual.cols());
  for (Index p = 0; p < residual.cols(); ++p) misfit[p] = norm(residual.col(p));
  std::ranges::copy(missing_direction(residual, misfit), f.col(atom).begin());
  for (Index p = 0; p < x.cols(); ++p) x(atom, p) = 0;
}

}  // namespace spinodal
