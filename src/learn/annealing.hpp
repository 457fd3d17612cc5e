#pragma once

#include <cmath>

namespace spinodal {

/// A level that falls slowly from `hot` to `warm`, where atoms lock in, and then quickly to `cold`.
struct Annealing {
  double hot;
  double warm;
  double cold;
  double slow_share;  ///< of the time

  /// For a time from 0 to 1.
  double at(double time) const {
    if (time <= slow_share) return hot * std::pow(warm / hot, time / slow_share);
    return warm * std::pow(cold / warm, (time - slow_share) / (1 - slow_share));
  }
};

}  // namespace spinodal
