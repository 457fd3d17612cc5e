#pragma once

#include <cstdint>

#include "spinodal/matrix.hpp"

namespace spinodal {

/// Distinct columns of y in random order, as atoms with entries of mean square 1. Unseen entries count as 0. Random
/// directions stand in for columns of zeros, and for those that y lacks.
Matrix sample_atoms(const Matrix& y, Index atoms, std::uint64_t seed);

}  // namespace spinodal
