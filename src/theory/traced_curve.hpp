#pragma once

#include <array>
#include <optional>
#include <vector>

#include "theory/state_curve.hpp"

namespace spinodal {

/// pi against arc length, for two classes of rows. There one s_X can have several solutions, so the curve is followed
/// through the logarithms of s_X and of each class's s_F - 1/eta, from one end of a window to the other.
///
/// X's equation is *flat* where alpha barely differs from what a known F or its copy would need: in a window that has
/// just opened, in the neck between two that have just joined, and at a tie with the counting bound. The tangent is
/// lost in rounding there, but each s_X has one solution, so the curve is followed in steps of s_X.
class TracedCurve final : public StateCurve {
 public:
  /// Any curves that turn back to the lower end of the window, and then the one that crosses it. Throws
  /// std::runtime_error if it loses one.
  static std::vector<std::shared_ptr<const TracedCurve>> through(const SharedProblem& problem, const Window& window);

  const std::vector<Node>& nodes() const { return nodes_; }

  State state(double t, double pi) const override;
  double control(double t) const override;
  bool may_be_stable(double t) const override;

 private:
  using Vector = std::array<double, 3>;
  using Pair = std::array<double, 2>;

  explicit TracedCurve(SharedProblem problem) : StateCurve(std::move(problem)) {}

  State state_at(const Vector& y) const;
  double log_pi(const State& state, std::size_t rows) const;

  /// Both vanish on the curve: X's equation, and the difference between the log pi that the two classes need.
  Pair residuals(const Vector& y) const;
  std::array<Vector, 2> gradients(const Vector& y) const;
  Vector tangent(const Vector& y) const;

  /// Newton's method, within the plane through y that has the given normal.
  std::optional<Vector> project(Vector y, const Vector& normal) const;

  /// What one class learns from X at a given pi, and what both do. The search starts from an F that is near.
  double log_f_snr(std::size_t rows, const Risk& x, const Risk& near, double log_of_pi) const;
  Vector with_pi(const State& near, double log_snr, double pi) const;

  /// The point of a flat part that has y's s_X.
  Vector at_same_snr(const Vector& y) const;

  bool is_flat(const Vector& y) const;
  double flat_blur(const Vector& y) const;

  Vector start_at_end(const Node& end) const;
  std::vector<Vector> starts_at_snr(double log_snr) const;
  std::vector<Vector> starts(const Window& window) const;

  /// Returns whether the curve gets to the upper end.
  bool follow(const Window& window, const Vector& start);

  /// Goes on from the last node until the equation is no longer flat. Returns whether it got to the upper end first.
  bool cross_flat(const Window& window);

  void add_limits(double first, double last);
  void add_node(const Vector& y, bool flat);
  void take_limit(const Node& end, bool open);

  /// On a flat part F is taken forward from pi, unless that is NaN, since s_X cannot resolve it.
  Vector point(double t, double pi) const;

  std::vector<Node> nodes_;
  std::vector<Vector> points_;  ///< one for each node
  std::vector<bool> flat_;      ///< whether each node was reached by a step in s_X
};

}  // namespace spinodal
