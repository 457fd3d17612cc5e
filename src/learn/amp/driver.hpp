#pragma once

#include "learn/amp/engine.hpp"

namespace spinodal::amp {

/// The most steps of each stage.
struct Budget {
  std::int64_t search = 0;
  std::int64_t settle = 0;
  std::int64_t total = 0;  ///< of those two
};

Budget budget_for(const Parameters& model, const Assignments& settings, Start start);

/// Whether a model with hidden layers is first learned layer by layer.
bool needs_peeling(const Parameters& model, Start start);

/// AMP for one layer or many, on any back end: a search or a peeling if the start needs one, and then settling.
std::unique_ptr<Learner> driver(const LearningProblem& problem, const Backend& backend);

}  // namespace spinodal::amp
