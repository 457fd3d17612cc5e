#pragma once

#include "learn/method.hpp"

namespace spinodal {

/// The rotationally invariant estimator of Z: the singular vectors of Y, with each singular value shrunk.
Method rie_method();

}  // namespace spinodal
