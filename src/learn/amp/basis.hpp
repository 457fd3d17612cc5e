#pragma once

#include <vector>

#include "spinodal/matrix.hpp"

namespace spinodal::amp {

/// Orthonormal axes for the columns of Y and F; by default, those that they come in.
///
/// AMP takes the residuals of different rows to be uncorrelated. Along the principal axes of the data they nearly are,
/// however uneven the spectrum, and each row's own variance does the rest. White noise and Gaussian atoms look the same
/// in every basis, so the model is unchanged.
class Basis {
 public:
  Basis() = default;
  static Basis principal_axes(const Matrix& y);

  /// Of `count` columns of m, from `first` on.
  Matrix coordinates(const Matrix& m, Index first, Index count) const;
  Matrix coordinates(const Matrix& m) const { return coordinates(m, 0, m.cols()); }

  /// The columns that have these coordinates.
  Matrix vectors(Matrix coordinates) const;

  /// The data's sum of squares along each principal axis; empty for the default basis.
  const std::vector<double>& powers() const { return powers_; }

 private:
  Matrix axes_;
  std::vector<double> powers_;
};

}  // namespace spinodal::amp
