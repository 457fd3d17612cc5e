#pragma once

#include <vector>

#include "learn/start.hpp"

namespace spinodal::amp {

/// One product of a layered model, as the student sees it. Levels are counted from Y inward.
struct Level {
  Index rows;
  Index atoms;
  Prior f_prior;
  const Matrix& f_copy;  ///< empty if there is none
  double eta;
  Activation activation;  ///< of its output
  double delta;
  Moments input;  ///< of an entry, before any data
  double power;   ///< the mean square of the product
};

/// The lesson's observation is borrowed.
std::vector<Level> levels_of(const Lesson& lesson);

/// Where a level's matrix and its input start.
struct LevelStart {
  Belief f;
  Belief input;
};

}  // namespace spinodal::amp
