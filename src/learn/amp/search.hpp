#pragma once

#include "learn/amp/calibration.hpp"
#include "learn/amp/course.hpp"

namespace spinodal::amp {

struct SearchOptions {
  std::int64_t steps = 0;  ///< the most to take
  double damping = 0;      ///< 0 adjusts itself
  bool learn = false;
};

struct Found {
  Belief f;  ///< in the problem's basis
  Calibration calibration;
  bool locked = false;  ///< it explains most samples
};

/// Looks for the dictionary, by cycles of heating and cooling that go on for as long as they help.
/// With `learn`, the problem's model must have no noise of its own.
Found search(const Lesson& lesson, const Problem& problem, const Calibration& calibration, const SearchOptions& options,
             Course& course, ThreadPool& pool);

}  // namespace spinodal::amp
