#pragma once

#include "learn/score/symmetry.hpp"
#include "spinodal/instance.hpp"

namespace spinodal {

struct ZErrors {
  double all = kNaN;
  double unseen = kNaN;  ///< NaN if every entry was seen
};

/// The errors of the estimate's Z or, without one, of the product of its factors. NaN if it has neither.
ZErrors z_errors(const Instance& instance, const Estimate& estimate, const Symmetry& symmetry);

}  // namespace spinodal
