#include "learn/spectral.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "numerics/linalg.hpp"
#include "numerics/products.hpp"
#include "numerics/vectors.hpp"

namespace spinodal {
namespace {

constexpr Index kBlockColumns = 64;
constexpr Index kLanczosSteps = 40;

/// The best weight is 1 - 1/u, with u = y^2 over its mean (Luo, Alghamdi and Lu, 2019). This offset bounds it below.
constexpr double kWeightOffset = 0.2;

Matrix weights(const Matrix& y, Index first, Index count) {
  Matrix t(y.rows(), count);
  for (Index j = 0; j < count; ++j) {
    double power = 0;
    double seen = 0;
    for (const double entry : y.col(first + j)) {
      if (std::isnan(entry)) continue;
      power += entry * entry;
      seen += 1;
    }
    std::ranges::transform(y.col(first + j), t.col(j).begin(), [&](double entry) {
      const double u = entry * entry * seen / power;
      return std::isfinite(u) ? (u - 1) / (u + kWeightOffset) : 0;
    });
  }
  return t;
}

/// The Lanczos recurrence of several columns at once, so that its products are matrix products.
struct Krylov {
  std::vector<Matrix> basis;      ///< for each step, a vector for each column
  std::vector<Matrix> projected;  ///< for each column, the operator in that basis
};

Krylov lanczos(const Matrix& f, const Matrix& t, Matrix start, const std::stop_token& stop) {
  const Index steps = std::min(kLanczosSteps, f.cols());
  Krylov krylov{{std::move(start)}, std::vector<Matrix>(t.cols(), Matrix(steps, steps))};
  for (Index k = 0; k < steps && !stop.stop_requested(); ++k) {
    Matrix z = product(whole(f), whole(krylov.basis[k]));
    for (Index i = 0; i < z.size(); ++i) z.data()[i] *= t.data()[i];
    Matrix next = product(whole(f).t(), whole(z));
    for (Index j = 0; j < t.cols(); ++j) {
      Matrix& projected = krylov.projected[j];
      projected(k, k) = dot(next.col(j), krylov.basis[k].col(j));
      add_scaled(-projected(k, k), krylov.basis[k].col(j), next.col(j));
      if (k > 0) add_scaled(-projected(k, k - 1), krylov.basis[k - 1].col(j), next.col(j));
      if (k + 1 < steps) projected(k + 1, k) = normalise(next.col(j));
    }
    krylov.basis.push_back(std::move(next));
  }
  return krylov;
}

}  // namespace

Matrix spectral_directions(const Matrix& f, const Matrix& y, const Random& random, const std::stop_token& stop) {
  Matrix x(f.cols(), y.cols());
  for (Index first = 0; first < y.cols(); first += kBlockColumns) {
    const Index count = std::min(kBlockColumns, y.cols() - first);
    Matrix start(f.cols(), count);
    for (Index j = 0; j < count; ++j) {
      random.normal(first + j, start.col(j));
      normalise(start.col(j));
    }
    const Krylov krylov = lanczos(f, weights(y, first, count), std::move(start), stop);
    if (stop.stop_requested()) break;
    for (Index j = 0; j < count; ++j) {
      const Matrix ritz = eigen_symmetric(krylov.projected[j]).vectors;
      for (Index k = 0; k < ritz.rows(); ++k) {
        add_scaled(ritz(k, ritz.cols() - 1), krylov.basis[k].col(j), x.col(first + j));
      }
      normalise(x.col(first + j));
    }
  }
  return x;
}

}  // namespace spinodal
