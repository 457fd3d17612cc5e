#pragma once

#include <algorithm>

#include "spinodal/matrix.hpp"

namespace spinodal::store {

/// A Matrix is column-major and a dataset row-major, so the bytes of one are those of the other's transpose.
inline Matrix transpose(const Matrix& matrix) {
  constexpr Index kTile = 32;  // both sides of a tile stay in the first-level cache
  Matrix out(matrix.cols(), matrix.rows());
  for (Index first = 0; first < matrix.cols(); first += kTile) {
    const Index last = std::min(first + kTile, matrix.cols());
    for (Index i = 0; i < matrix.rows(); ++i) {
      for (Index j = first; j < last; ++j) out(j, i) = matrix(i, j);
    }
  }
  return out;
}

}  // namespace spinodal::store
