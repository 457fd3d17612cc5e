#pragma once

#include <optional>

#include "learn/score/matching.hpp"

namespace spinodal {

/// The mean squared error of X. `atoms` is the matching that the dictionary gave; without one, the rows of X are
/// matched by themselves.
double x_error(const Matrix& estimate, const Matrix& truth, const Symmetry& symmetry,
               const std::optional<Matching>& atoms);

}  // namespace spinodal
