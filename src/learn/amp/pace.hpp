#pragma once

#include <optional>

#include "learn/amp/layer.hpp"
#include "learn/method.hpp"

namespace spinodal::amp {

/// Watches the steps go by: chooses the damping, and says when they have converged or diverged.
class Pace {
 public:
  /// A damping that adjusts itself starts at this.
  static constexpr double kFirstDamping = 0.5;

  /// A `damping` of 0 adjusts itself, from `first` down; any other is kept. `power` is the mean square of Z.
  Pace(double damping, double tolerance, double power, double first = kFirstDamping);

  double damping() const { return damping_; }

  bool blown_up(const Movement& moved) const;

  /// Backs off if the step looks unstable. False if it is too late for that.
  bool steady(const Movement& moved);

  /// As steady(), for steps that should come to rest. Nothing while they should go on.
  std::optional<Outcome> judge(const Movement& moved);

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
  std::optional<Movement> last_;
  Window open_;
  std::optional<Window> closed_;
};

}  // namespace spinodal::amp
