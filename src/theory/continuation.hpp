#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <stdexcept>
#include <vector>

#include "theory/curve.hpp"
#include "theory/system.hpp"

namespace spinodal {

/// The equations are degenerate to rounding, which a slightly different model is not.
class LostCurve : public std::runtime_error {
 public:
  LostCurve() : std::runtime_error("lost the curve of fixed points") {}
};

/// The fixed point that Newton's method finds from a guess, while one coordinate is held.
std::optional<LogPoint> solve_near(const System& system, const LogPoint& guess, std::size_t held);

/// The fixed point that iteration leads to, at the control of the start.
std::optional<LogPoint> settle(const System& system, const LogPoint& start);

/// A system's fixed points against arc length, by pseudo-arclength continuation.
class ArcCurve final : public Curve {
 public:
  struct Route {
    LogPoint start;
    std::size_t coordinate;  ///< the curve sets out where this one rises, or falls
    bool rises;
    double edge = kInfinity;  ///< it ends where the logarithm of the control reaches this size
    std::function<bool(const LogPoint& before, const LogPoint& last)> arrived;  ///< or once this holds, if given
  };

  /// Throws LostCurve.
  ArcCurve(std::shared_ptr<const System> system, const Route& route);

  void reverse();

  const std::vector<LogPoint>& points() const { return points_; }
  const std::vector<Node>& nodes() const { return nodes_; }  ///< one for each point

  /// Past an end it is that end.
  LogPoint point(double t) const;

  double control(double t) const override;
  Errors errors(double t, double control) const override;
  double free_entropy(double t, double control) const override;
  bool may_be_stable(double t) const override;

 private:
  /// The curve between two points is cut by parallel planes.
  struct Segment {
    std::vector<double> normal;
    std::vector<double> inverse;  ///< of the Jacobian at one end, bordered with that normal
  };

  std::shared_ptr<const System> system_;
  std::vector<LogPoint> points_;
  std::vector<Node> nodes_;
  std::vector<Segment> segments_;
};

}  // namespace spinodal
