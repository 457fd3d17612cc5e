#include "learn/amp/repair.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "numerics/linalg.hpp"
#include "numerics/vectors.hpp"

namespace spinodal::amp {
namespace {

constexpr double kTwinCosine = 0.85;
constexpr double kWorstShare = 0.1;
constexpr Index kFewestWorst = 8;

}  // namespace

/// With each row weighted as AMP weights it, so that a strong direction of the data does not make all atoms alike.
std::optional<Index> lesser_twin(const Layer<float>& layer) {
  BasicMatrix<float> f(layer.rows(), layer.atoms());
  std::vector<float> weight(layer.f().weight.begin(), layer.f().weight.end());
  for (float& entry : weight) entry = std::sqrt(entry);
  for (Index k = 0; k < f.cols(); ++k) {
    const float* const atom = layer.f().mean[0].line(k);
    for (Index i = 0; i < f.rows(); ++i) f(i, k) = weight[i] * atom[i];
  }
  const BasicMatrix<float> gram = product(whole(f).t(), whole(f));
  std::optional<Index> twin;
  double nearest = kTwinCosine * kTwinCosine;
  for (Index j = 0; j < f.cols(); ++j) {
    for (Index k = 0; k < j; ++k) {
      const double lengths = gram(j, j) * gram(k, k);
      if (!(gram(k, j) * gram(k, j) > nearest * lengths)) continue;
      nearest = gram(k, j) * gram(k, j) / lengths;
      twin = layer.atom_use()[j] < layer.atom_use()[k] ? j : k;
    }
  }
  return twin;
}

std::optional<Index> idle_atom(const Layer<float>& layer, double least_use) {
  if (const std::optional<Index> twin = lesser_twin(layer)) return twin;
  std::vector<float> use(layer.atom_use().begin(), layer.atom_use().end());
  const Index least = std::ranges::min_element(use) - use.begin();
  std::ranges::nth_element(use, use.begin() + layer.atoms() / 2);
  return layer.atom_use()[least] < least_use * use[layer.atoms() / 2] ? std::optional(least) : std::nullopt;
}

std::vector<double> lacking_atom(const Layer<float>& layer) {
  const Index samples = layer.samples().count;
  const auto share = static_cast<Index>(kWorstShare * static_cast<double>(samples));
  const Index count = std::min(samples, std::max(kFewestWorst, share));
  std::vector<Index> order(samples);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::nth_element(order, order.begin() + count - 1, std::greater(),
                           [&](Index p) { return layer.x().variance[p]; });

  // Scaled so that every row's residuals have the same variance, but for the atom that they lack.
  Matrix residuals(layer.rows(), count);
  std::vector<double> spread(layer.rows());
  for (Index i = 0; i < layer.rows(); ++i) {
    const double weight = layer.f().weight[i];
    if (!(weight > 0)) continue;
    spread[i] = 1 / std::sqrt(weight);
    for (Index j = 0; j < count; ++j) {
      const double h = layer.x().weight[order[j]];
      residuals(i, j) = h > 0 ? layer.g().at(order[j], i) * spread[i] / h : 0;
    }
  }
  std::vector<double> atom = leading_direction(residuals);
  std::ranges::transform(atom, spread, atom.begin(), std::multiplies());
  normalise(atom);
  double power = 0;
  for (Index i = 0; i < layer.rows(); ++i) power += layer.f().power[i];
  rescale(std::sqrt(power), atom);
  return atom;
}

}  // namespace spinodal::amp
