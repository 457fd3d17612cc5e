#pragma once

#include <optional>

#include "learn/amp/engine.hpp"

namespace spinodal::amp {

/// Adaptive damping: each message moves by the share factor() of its update. That share falls while the residuals
/// outgrow the variances (g^2 > h) or the steps stall, and creeps back otherwise. The same statistics say when the
/// steps have converged or diverged.
class Damping {
 public:
  /// A damping that adjusts itself starts at this.
  static constexpr double kFirstDamping = 0.5;

  /// A `damping` of 0 adjusts itself, from `first` down; any other is kept. `power` is the mean square of Z.
  Damping(double damping, double tolerance, double power, double first = kFirstDamping);

  double factor() const { return damping_; }

  bool blown_up(const StepStatistics& step) const;

  /// Backs off if the step looks unstable. False if it is too late for that.
  bool adapt(const StepStatistics& step);

  /// As adapt(), for steps that should come to rest. Nothing while they should go on.
  std::optional<Outcome> watch(const StepStatistics& step);

  /// Prepares for a new start after a divergence, with more damping. False if there is no more to be had.
  bool retreat();

  /// Forgets the steps so far, since the equations have changed.
  void reset();

 private:
  /// Means over a run of steps.
  struct Window {
    double change = 0;
    double variance = 0;
    double h = 0;
    int steps = 0;
  };

  bool closes_at_rest(const Window& window);
  void back_off(double factor);

  bool automatic_;
  double damping_;
  double ceiling_;
  double tolerance_;
  double power_;
  std::optional<StepStatistics> last_;
  Window open_;
  std::optional<Window> closed_;
};

}  // namespace spinodal::amp
