#pragma once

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

 private:
  Matrix axes_;
  Matrix back_; // LAB
};

}  // namespace spinodal::amp
