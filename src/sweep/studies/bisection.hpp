#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <optional>

#include "spinodal/matrix.hpp"
#include "sweep/job/job.hpp"

namespace spinodal::sweep {

/// The least of [low, high] that was seen to succeed; nothing if `high` fails. `middle` gives what to try between a
/// failure and a success, or nothing once they are close enough.
inline std::optional<Index> least_success(Index low, Index high,
                                          const std::function<std::optional<Index>(Index, Index)>& middle,
                                          const std::function<bool(Index)>& succeeds) {
  if (!succeeds(high)) return std::nullopt;
  const Index bottom = low;
  while (const std::optional<Index> next = high - low > 1 ? middle(low, high) : std::nullopt) {
    (succeeds(*next) ? high : low) = *next;
  }
  // A failure is the slowest kind of trial, so the bottom is tried only if nothing above it has failed.
  return low == bottom && low < high && succeeds(low) ? low : high;
}

/// The fewest samples, bisecting on a log scale.
inline std::optional<Index> fewest_samples(Index low, Index high, const std::function<bool(Index)>& succeeds) {
  const auto middle = [](Index failure, Index success) -> std::optional<Index> {
    if (static_cast<double>(success) <= kBisectionRatio * static_cast<double>(failure)) return std::nullopt;
    const double mean = std::sqrt(static_cast<double>(failure) * static_cast<double>(success));
    return std::clamp<Index>(std::lround(mean), failure + 1, success - 1);
  };
  return least_success(low, high, middle, succeeds);
}

/// The first of that many values, which run from the hardest to the easiest.
inline std::optional<Index> first_success(Index count, const std::function<bool(Index)>& succeeds) {
  return least_success(
      0, count - 1, [](Index failure, Index success) { return (failure + success) / 2; }, succeeds);
}

}  // namespace spinodal::sweep
