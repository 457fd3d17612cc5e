#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <optional>

#include "spinodal/matrix.hpp"

namespace spinodal::sweep {

/// A bisection ends when its largest failure and its smallest success are within this ratio.
inline constexpr double kBisectionRatio = 1.05;

/// The fewest samples in [low, high] that were seen to succeed, bisecting on a log scale; nothing if `high` fails.
inline std::optional<Index> fewest_samples(Index low, Index high, const std::function<bool(Index)>& succeeds) {
  if (!succeeds(high)) return std::nullopt;
  const Index bottom = low;
  while (high - low > 1 && static_cast<double>(high) > kBisectionRatio * static_cast<double>(low)) {
    const double mean = std::sqrt(static_cast<double>(low) * static_cast<double>(high));
    const Index middle = std::clamp<Index>(std::lround(mean), low + 1, high - 1);
    (succeeds(middle) ? high : low) = middle;
  }
  // A failure is the slowest kind of trial, so the bottom is tried only if nothing above it has failed.
  return low == bottom && low < high && succeeds(low) ? low : high;
}

}  // namespace spinodal::sweep
