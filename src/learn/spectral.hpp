#pragma once

#include <stop_token>

#include "numerics/random.hpp"
#include "spinodal/matrix.hpp"

namespace spinodal {

/// For each column y = |f x|, a unit vector that leans toward x or -x: the leading eigenvector of f^T diag(T(y)) f.
/// Unseen entries (NaN) are left out. After a stop the remaining columns are 0.
Matrix spectral_directions(const Matrix& f, const Matrix& y, const Random& random, const std::stop_token& stop = {});

}  // namespace spinodal
