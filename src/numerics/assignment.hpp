#pragma once

#include <vector>

#include "spinodal/matrix.hpp"

namespace spinodal {

/// For each column of a square matrix of finite gains a row, all distinct, with the largest total gain.
std::vector<Index> best_assignment(const Matrix& gain);

}  // namespace spinodal
