#pragma once

#include "learn/full/messages.hpp"
#include "learn/method.hpp"
#include "model/model.hpp"

namespace spinodal::full {

/// What a blind start changes in a step. The default is AMP as it is written.
struct Guidance {
  double extra_noise = 0;  ///< added to the variance of Z, as a share of its second moment
  bool hold_f = false;     ///< F stays where it is
};

/// AMP with a mean and a variance for every entry, for any priors and channel.
///
/// If X has a mean and F is unknown, the products hold X less that mean, since it would make the update of F
/// unstable. What it adds to each row of Z becomes one more atom, whose row of X is 1.
class Iteration {
 public:
  Iteration(const Lesson& lesson, const Belief& f, const Belief& x, double x_scale, const Guidance& guidance);

  void step(const Guidance& guidance);

  /// Moves rho, delta and the scale of X toward their most likely values, as of the last step. Returns the larger
  /// relative change of the first two, undamped.
  double learn_parameters();

  /// Points an atom that does no work at what the others explain worst.
  void replace_wasted_atom();

  /// The change of F X in the last step, undamped, in units of its own uncertainty.
  double change() const { return change_; }
  bool diverged() const;
  const Parameters& parameters() const { return parameters_; }
  Estimate estimate() const;

 private:
  void respond(const Guidance& guidance, double damping);
  void update_x(const Field& field);
  void update_f(const Field& field);
  void update_row_offsets(const Field& field);
  double z_power() const;
  double least_variance() const;

  const Lesson& lesson_;
  Index atoms_;
  double damping_;
  Parameters parameters_;
  Model model_;
  double x_scale_;   ///< X is this times a draw from its prior
  double x_offset_;  ///< taken out of X in the products
  Messages messages_;
  Factor f_;
  Factor x_;
  Cavity cavity_;
  Output output_;
  Matrix z_;
  double change_ = kInfinity;
  double active_share_ = kNaN;
  double x_power_ = kNaN;
  double noise_ratio_ = 1;  ///< the sum of g^2 over that of h, which is 1 at the most likely delta
};

}  // namespace spinodal::full
