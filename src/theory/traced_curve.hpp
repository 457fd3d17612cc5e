#pragma once

#include <array>
#include <optional>
#include <vector>

#include "theory/state_curve.hpp"

namespace spinodal {

/// pi against arc length, for two classes of rows. There one s_X can have several solutions, so the curve is followed
/// through the logarithms of s_X and of each class's s_F - 1/eta, from one end of a window to the other.
class TracedCurve final : public StateCurve {
 public:
  /// Throws std::runtime_error if it loses the curve.
  TracedCurve(SharedProblem problem, const Window& window);

  const std::vector<Node>& nodes() const { return nodes_; }

  State state(double t, double pi) const override;
  double control(double t) const override;
  bool may_be_stable(double t) const override;

 private:
  using Vector = std::array<double, 3>;
  using Pair = std::array<double, 2>;

  State state_at(const Vector& y) const;
  double log_pi(const State& state, std::size_t rows) const;

  /// Both vanish on the curve: X's equation, and the difference between the log pi that the two classes need.
  Pair residuals(const Vector& y) const;
  std::array<Vector, 2> gradients(const Vector& y) const;
  Vector tangent(const Vector& y) const;

  /// Newton's method, within the plane through y that has the given normal.
  std::optional<Vector> project(Vector y, const Vector& normal) const;

  Vector start_at_end(const Node& end) const;
  Vector start_at_snr(double log_snr) const;
  void follow(const Window& window);
  void add_node(double t, const Vector& y);
  Vector point(double t) const;

  std::vector<Node> nodes_;
  std::vector<Vector> points_;  ///< one for each node
};

}  // namespace spinodal
