#pragma once

#include <vector>

#include "spinodal/parameters.hpp"

namespace spinodal {

struct LandscapePoint {
  Errors errors;
  double free_entropy;
};

/// The free entropy against the error of X, from the largest error down, with F at its best for each. Its local maxima
/// are stable fixed points. For one layer. Throws std::runtime_error.
std::vector<LandscapePoint> landscape(const Parameters& parameters);

}  // namespace spinodal
