#pragma once

#include "spinodal/solve.hpp"

namespace spinodal {

/// Whether critical_point() is defined: one layer and no outliers.
bool has_critical_point(const Parameters& parameters);

/// Where the jump ends as the noise grows. The values of delta and pi in `parameters` are ignored, and for a known
/// matrix that of alpha too. The lines of a sweep share it, so recent results are remembered.
CriticalPoint critical_point(const Parameters& parameters);

}  // namespace spinodal
