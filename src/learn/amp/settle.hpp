#pragma once

#include <functional>
#include <optional>

#include "learn/amp/calibration.hpp"
#include "learn/amp/course.hpp"

namespace spinodal::amp {

/// The least noise that AMP assumes, as a share of the power of Z: rounding errors are noise too.
template <class T>
inline constexpr double kNoiseFloor = std::is_same_v<T, float> ? 1e-7 : 1e-16;

/// Single precision serves down to this noise, as a share of the power of Z.
inline constexpr double kLeastSingleNoise = 1e-6;

struct SettleOptions {
  std::int64_t last_step = 0;  ///< of the course
  double damping = 0;          ///< 0 adjusts itself
  double tolerance = 0;
  bool learn = false;

  /// After a blind search: its dictionary, in the problem's basis. X is fitted to it before it moves again.
  const Belief* found = nullptr;
};

/// Runs AMP to a fixed point, from the lesson's start or from what a search has found. With `learn`, the problem's
/// model must have no noise of its own, since the calibration's is added to it.
template <class T>
Learned settle(const Lesson& lesson, const Problem& problem, Calibration calibration, const SettleOptions& options,
               Course& course, ThreadPool& pool);

}  // namespace spinodal::amp
