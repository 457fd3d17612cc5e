#pragma once

#include "learn/method.hpp"

namespace spinodal {

/// The reference form of AMP: double precision, and a variance for every entry.
Method amp_full_method();

}  // namespace spinodal
