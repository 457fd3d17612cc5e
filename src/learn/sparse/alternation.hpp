#pragma once

#include <memory>

#include "learn/learner.hpp"
#include "learn/sparse/atom_updates.hpp"

namespace spinodal::sparse {

/// What tells one baseline from another.
struct Recipe {
  bool lasso;              ///< codes come from an L1 penalty, and are refitted near the end; otherwise from pursuit
  void (*search)(Fit&);    ///< updates the atoms while they are being looked for
  void (*refine)(Fit&);    ///< and afterwards
  double first_threshold;  ///< of the search, as a share of the typical non-zero code
  double last_threshold;
  double momentum;  ///< the share of its last move that an atom repeats in the search
};

/// Alternates between codes and atoms. From a blind start without a copy of F it first searches for the atoms, on
/// whitened data. Then the threshold falls to the level of the noise, on the data as given. Both are borrowed.
std::unique_ptr<Learner> alternation(const LearningProblem& problem, const Recipe& recipe);

}  // namespace spinodal::sparse
