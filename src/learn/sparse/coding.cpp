#include "learn/sparse/coding.hpp"

#include <algorithm>
#include <cmath>

#include "numerics/vectors.hpp"

namespace spinodal::sparse {
namespace {

constexpr Index kNone = -1;

/// An atom with less than this share of its squared length outside the span of the chosen ones lies in it.
constexpr double kDependent = 1e-8;

/// Coordinate descent ends once no coefficient moves by more than this share of the penalty.
constexpr double kSettled = 0.01;

}  // namespace

Pursuit::Pursuit(Index atoms, Index most_chosen) : overlaps_(atoms, most_chosen), correlation_(atoms), length_(atoms) {}

Index Pursuit::best_atom(const Matrix& gram, double threshold) const {
  Index best = kNone;
  double best_gain = threshold * threshold;
  for (Index j = 0; j < gram.rows(); ++j) {
    const double square = correlation_[j] * correlation_[j];
    if (square > best_gain * length_[j] && length_[j] > kDependent * gram(j, j)) {
      best = j;
      best_gain = square / length_[j];
    }
  }
  return best;
}

void Pursuit::choose(const Matrix& gram, Index atom) {
  const auto k = static_cast<Index>(chosen_.size());
  const auto overlap = overlaps_.col(k);
  std::ranges::copy(gram.col(atom), overlap.begin());
  for (Index l = 0; l < k; ++l) add_scaled(-overlaps_(atom, l), overlaps_.col(l), overlap);
  const double inverse_length = 1 / std::sqrt(length_[atom]);
  const double coordinate = correlation_[atom] * inverse_length;
  for (Index j = 0; j < gram.rows(); ++j) {
    overlap[j] *= inverse_length;
    correlation_[j] -= coordinate * overlap[j];
    length_[j] -= overlap[j] * overlap[j];
  }
  chosen_.push_back(atom);
  coordinates_.push_back(coordinate);
}

void Pursuit::code(const Regression& sample, double threshold, std::span<double> x, std::span<const double> allowed) {
  chosen_.clear();
  coordinates_.clear();
  std::ranges::copy(sample.correlation, correlation_.begin());
  for (Index j = 0; j < sample.gram.rows(); ++j)
    length_[j] = allowed.empty() || allowed[j] != 0 ? sample.gram(j, j) : 0;
  while (std::ssize(chosen_) < overlaps_.cols()) {
    const Index atom = best_atom(sample.gram, threshold);
    if (atom == kNone) break;
    choose(sample.gram, atom);
  }
  std::ranges::fill(x, 0);
  for (Index k = std::ssize(chosen_) - 1; k >= 0; --k) {
    double rest = coordinates_[k];
    for (Index l = k + 1; l < std::ssize(chosen_); ++l) rest -= overlaps_(chosen_[l], k) * x[chosen_[l]];
    x[chosen_[k]] = rest / overlaps_(chosen_[k], k);
  }
}

void lasso(const Regression& sample, double penalty, int sweeps, std::span<double> x) {
  const Matrix& gram = sample.gram;
  std::vector<double> pull(sample.correlation.begin(), sample.correlation.end());
  for (Index j = 0; j < gram.rows(); ++j) {
    if (x[j] != 0) add_scaled(-x[j], gram.col(j), pull);
  }
  for (int sweep = 0; sweep < sweeps; ++sweep) {
    double largest_move = 0;
    for (Index j = 0; j < gram.rows(); ++j) {
      const double target = pull[j] + gram(j, j) * x[j];
      const double value = std::abs(target) > penalty ? (target - std::copysign(penalty, target)) / gram(j, j) : 0;
      if (value == x[j]) continue;
      add_scaled(x[j] - value, gram.col(j), pull);
      largest_move = std::max(largest_move, std::abs(value - x[j]));
      x[j] = value;
    }
    if (largest_move <= kSettled * penalty) return;
  }
}

}  // namespace spinodal::sparse
