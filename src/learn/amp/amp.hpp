#pragma once

#include "learn/method.hpp"

namespace spinodal {

/// The tuned AMP, for one layer or many: three matrix products a layer and step, and a search for the dictionary where
/// there is no copy of it.
Method amp_method();

}  // namespace spinodal
