#pragma once

#include "learn/em.hpp"
#include "learn/full/messages.hpp"
#include "model/model.hpp"

namespace spinodal::full {

/// What a blind start changes in a step. The default is AMP as it is written.
struct StepOptions {
  double extra_noise = 0;  ///< added to the variance of Z, as a share of its second moment
  bool hold_f = false;     ///< F stays where it is
};

/// AMP with a mean and a variance for every entry, for any priors and channel.
///
/// If X has a mean and F is unknown, the products hold X less that mean, since it would make the update of F
/// unstable. What it adds to each row of Z becomes one more atom, whose row of X is 1.
class Iteration {
 public:
  Iteration(const LearningProblem& problem, const Belief& f, const Belief& x, const Em& em, const StepOptions& options);

  void step(const StepOptions& options);

  /// A step of EM, as of the last step. True if the parameters are at rest, to that tolerance.
  bool learn_parameters(double tolerance);

  /// Points an atom that does no work at what the others explain worst.
  void replace_wasted_atom();

  /// The change in the last step, undamped: of F X in units of its own uncertainty, or of V as a share of itself.
  double change() const { return change_; }
  bool diverged() const;
  const Em& em() const { return em_; }
  Estimate estimate() const;
  void persist(Archive& archive);

 private:
  void respond(const StepOptions& options, double damping);
  void update_x(const Field& field);
  void update_f(const Field& field);
  void update_row_offsets(const Field& field);
  double least_variance() const;

  const LearningProblem& problem_;
  Index atoms_;
  double damping_;
  Em em_;
  Model model_;      ///< with the density and the noise of em_
  double x_offset_;  ///< taken out of X in the products
  Messages messages_;
  Factor f_;
  Factor x_;
  Cavity cavity_;
  Output output_;
  Matrix z_;
  double change_ = kInfinity;
  double variance_ = 0;  ///< the sum of V
  Activity activity_;
  double misfit_ = kNaN;
};

}  // namespace spinodal::full
