#pragma once

#include "learn/method.hpp"

namespace spinodal {

/// The tuned AMP: three matrix products a step, and a search for the dictionary where there is no copy of it.
Method amp_method();

}  // namespace spinodal
