#pragma once

#include <stop_token>

#include "learn/method.hpp"

namespace spinodal {

/// Unwinds an algorithm from deep inside a step, as far as interruptible().
struct Interruption {};

inline void check_stop(const std::stop_token& stop) {
  if (stop.stop_requested()) throw Interruption{};
}

/// An algorithm that calls check_stop(), as a Method's `learn`.
template <Learned (*algorithm)(const Lesson&)>
Learned interruptible(const Lesson& lesson) {
  try {
    return algorithm(lesson);
  } catch (const Interruption&) {
    return {.outcome = Outcome::interrupted};
  }
}

}  // namespace spinodal
