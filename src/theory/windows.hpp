#pragma once

#include <vector>

#include "theory/state_curve.hpp"

namespace spinodal {

/// The fixed points against pi, with F unknown, apart from the trivial one and exact recovery. They lie in the windows
/// of s_X in which a known F would give more than s_X, and the copy of F alone less.
std::vector<Branch> pi_branches(const SharedProblem& problem);

}  // namespace spinodal
