#pragma once

#include <functional>
#include <vector>

#include "learn/checkpoint.hpp"
#include "learn/method.hpp"

namespace spinodal {

struct RunOptions {
  std::stop_token stop;
  std::function<Errors(const Estimate&)> measure;  ///< if set, traces the start and each step
  Checkpoint* checkpoint = nullptr;
};

struct LearnerRun {
  Learned learned;
  std::vector<Errors> trace;
  double seconds = 0;  ///< in the learner, over all runs that it took
};

/// The one loop over a learner's steps. It goes on from the checkpoint's state, and after a stop the outcome is
/// `interrupted`.
LearnerRun run_learner(const MakeLearner& make, LearningProblem problem, const RunOptions& options = {});

}  // namespace spinodal
