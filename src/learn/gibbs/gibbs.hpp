#pragma once

#include "learn/method.hpp"

namespace spinodal {

/// The posterior mean by Gibbs sampling. From an informed start its error is the true MMSE at that size.
Method gibbs_method();

}  // namespace spinodal
