#include "learn/amp/control/repair.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "learn/dictionary/replacement.hpp"
#include "numerics/linalg.hpp"
#include "numerics/products.hpp"
#include "numerics/vectors.hpp"

namespace spinodal::amp {

BasicMatrix<float> weighted_gram(const Engine& engine, const Summary& summary) {
  BasicMatrix<float> f(engine.dictionary());
  std::vector<float> root = summary.row_weight;
  for (float& weight : root) weight = std::sqrt(weight);
  for (Index k = 0; k < f.cols(); ++k) std::ranges::transform(root, f.col(k), f.col(k).begin(), std::multiplies());
  return product(whole(f).t(), whole(f));
}

void renew_atom(Index atom, Engine& engine, const Summary& summary) {
  // Scaled so that every row's residuals have the same variance, but for the atom that they lack.
  std::vector<double> spread;
  for (const double weight : summary.row_weight) spread.push_back(weight > 0 ? 1 / std::sqrt(weight) : 0);
  const std::vector<Index> samples = worst_samples(summary.sample_variance);
  Matrix residuals = engine.g(samples);
  for (Index j = 0; j < residuals.cols(); ++j) {
    const double h = summary.sample_weight[samples[j]];
    for (Index i = 0; i < residuals.rows(); ++i) residuals(i, j) = h > 0 ? residuals(i, j) * spread[i] / h : 0;
  }
  std::vector<double> direction = leading_direction(residuals);
  std::ranges::transform(direction, spread, direction.begin(), std::multiplies());
  normalise(direction);
  rescale(std::sqrt(std::accumulate(summary.row_power.begin(), summary.row_power.end(), 0.0)), direction);
  engine.replace_atom(atom, direction);
}

}  // namespace spinodal::amp
