#pragma once

#include "learn/method.hpp"

namespace spinodal {

/// The classic dictionary learners, against which AMP is measured.
Method mod_method();
Method ksvd_method();
Method l1_method();

}  // namespace spinodal
