#pragma once

#include <cstdint>

#include "learn/amp/solver.hpp"
#include "learn/interruption.hpp"
#include "learn/method.hpp"

namespace spinodal::amp {

/// All the steps of a trial, through every stage and restart: it counts them, shows them to the lesson's observer
/// and heeds the lesson's stop token.
class Course {
 public:
  explicit Course(const Lesson& lesson) : lesson_(lesson) {}

  std::int64_t steps() const { return steps_; }

  /// Throws Interruption.
  template <class T>
  Movement step(Solver<T>& solver, const StepOptions& options) {
    if (steps_ == 0 && lesson_.observe) lesson_.observe(solver.estimate(options.heat));
    const Movement moved = solver.step(options, lesson_.stop);
    ++steps_;
    if (lesson_.observe) lesson_.observe(solver.estimate(options.heat));
    return moved;
  }

 private:
  const Lesson& lesson_;
  std::int64_t steps_ = 0;
};

}  // namespace spinodal::amp
