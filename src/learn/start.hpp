#pragma once

#include "learn/learner.hpp"
#include "model/model.hpp"
#include "numerics/random.hpp"

namespace spinodal {

/// A mean for each entry, and their mean squared error.
struct Belief {
  Matrix mean;
  double variance = 0;
};

/// Of an entry, before any data.
struct Moments {
  double mean = 0;
  double variance = 0;

  double second() const { return variance + mean * mean; }
};

/// The truth, blurred until its overlap is that share of the second moment, or that of the prior's mean if this is
/// more. The error of the mean equals the variance, as it does for a posterior, and is never quite 0.
Belief blurred(const Matrix& truth, const Moments& prior, double overlap, const Random& random);
inline Belief blurred(const Matrix& truth, const Prior& prior, double overlap, const Random& random) {
  return blurred(truth, Moments{prior.mean(), prior.variance()}, overlap, random);
}

/// What a copy of F with a finite eta says about it.
Belief from_copy(const Matrix& f_copy, const Prior& prior, double eta);

/// For a start that takes Y for Z, or for |Z| under an even activation: each label or count gives way to the mean of
/// its z, or to the root mean square.
Matrix as_numbers(Matrix y, const Parameters& model);

/// What is known of F without Y.
Belief prior_or_copy(const LearningProblem& problem, const Model& model);

/// Where F starts: from its copy, or the prior's mean without one; or near the truth, at the setting "overlap", if the
/// start is informed and that is nearer.
Belief starting_f(const LearningProblem& problem, const Model& model);

/// Where X starts: near the truth if the start is informed, and otherwise at the prior's mean. Where an even
/// activation makes that a fixed point and there is a copy of F, at a spectral estimate.
Belief starting_x(const LearningProblem& problem, const Model& model);

}  // namespace spinodal
