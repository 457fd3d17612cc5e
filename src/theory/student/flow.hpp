#pragma once

#include <vector>

namespace spinodal::student {

/// The logarithms of positive numbers.
using Point = std::vector<double>;

/// An iteration y <- y + drift(y). Unlike a System's, its map need not be monotone, and its steps may overshoot.
class Flow {
 public:
  virtual ~Flow() = default;

  /// NaN where the equations have no meaning.
  virtual Point drift(const Point& y) const = 0;

  /// The share of each step that plain iteration can take.
  virtual double damping() const = 0;

  /// Where that share of the step from y to `next` leads.
  virtual Point partway(const Point& y, const Point& next, double share) const = 0;

  /// A basis in which to take differences and measure steps: each is about as long as the drift is smooth along it.
  virtual std::vector<Point> directions(const Point& y) const = 0;

  /// Whether it has as good as reached a limit at which a coordinate is infinite.
  virtual bool arrived(const Point& y) const = 0;
};

struct Rest {
  enum class Kind { fixed_point, arrived, undefined, unsettled };

  Kind kind;
  Point y;
};

/// Where the damped iteration leads from a start. It takes plain steps while they are long, and then implicit ones that
/// end as Newton's method. If it comes near a `known` fixed point, it returns that.
Rest follow(const Flow& flow, const Point& start, const Point& known = {});

}  // namespace spinodal::student
