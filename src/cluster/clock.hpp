#pragma once

#include <chrono>
#include <limits>

namespace spinodal::cluster {

inline constexpr double kNever = std::numeric_limits<double>::infinity();

/// Seconds on a clock that is never set back. Every moment and duration in this folder is in these.
inline double now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

}  // namespace spinodal::cluster
