#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "spinodal/parameters.hpp"

namespace spinodal {

enum class Phase : std::int8_t {
  unknown = -1,      ///< the point could not be computed
  undetectable = 0,  ///< the MMSE is the prior's
  partial = 1,
  hard = 2,       ///< the AMP-MSE is above the MMSE
  recovered = 3,  ///< the AMP-MSE meets the rule for success
};

/// What the replica formula predicts at one point.
struct Prediction {
  Errors amp;                      ///< the fixed point that is reached from no information
  Errors mmse;                     ///< the one with the largest free entropy
  Errors informed;                 ///< the one that is reached from the truth
  double free_entropy_gap = kNaN;  ///< informed less AMP
  Phase phase = Phase::unknown;
  std::string failure;  ///< why a value is NaN; empty if all went well
};

/// Where the errors jump along one key. NaN means that there is only one branch; infinity, along pi, that there is a
/// better branch which is never reached; 0 that the error is on that branch from the start.
struct Thresholds {
  double amp = kNaN;
  double it = kNaN;
  double informed = kNaN;
  double detect = kNaN;
  double counting = kNaN;
  std::vector<double> spinodals;  ///< every turning point of the curve of fixed points
  std::string failure;            ///< why they could not be computed; empty if all went well
};

}  // namespace spinodal
