#pragma once

#include <span>
#include <vector>

#include "learn/regression.hpp"

namespace spinodal::sparse {

/// Orthogonal matching pursuit on the normal equations (Rubinstein, Zibulevsky and Elad's batch form). Each atom is
/// chosen by how far the residual would fall after refitting, which finds more supports than its correlation does.
class Pursuit {
 public:
  Pursuit(Index atoms, Index most_chosen);

  /// Adds atoms while one lowers the squared residual by more than threshold^2, and writes their least-squares
  /// coefficients. If `allowed` is given, only atoms with a non-zero entry in it take part.
  void code(const Regression& sample, double threshold, std::span<double> x, std::span<const double> allowed = {});

 private:
  Index best_atom(const Matrix& gram, double threshold) const;
  void choose(const Matrix& gram, Index atom);

  Matrix overlaps_;                  ///< of every atom with each of the orthonormalised chosen ones
  std::vector<double> correlation_;  ///< of every atom with the residual
  std::vector<double> length_;       ///< squared, of every atom's part outside the span of the chosen ones
  std::vector<Index> chosen_;
  std::vector<double> coordinates_;  ///< of the sample in the orthonormalised basis
};

/// Moves x toward the minimum of |y - F x|^2 / 2 + penalty |x|_1, by at most that many sweeps of coordinate descent.
void lasso(const Regression& sample, double penalty, int sweeps, std::span<double> x);

}  // namespace spinodal::sparse
