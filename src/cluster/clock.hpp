#pragma once

#include <chrono>
#include <ctime>
#include <limits>

namespace spinodal::cluster {

inline constexpr double kNever = std::numeric_limits<double>::infinity();

/// Seconds on a clock that is never set back. Every moment and duration in this folder is in these.
inline double now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

inline double thread_cpu_seconds() {
  timespec time{};
  ::clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
}

}  // namespace spinodal::cluster
