#include "numerics/graded_rule.hpp"

#include <algorithm>
#include <cmath>

namespace spinodal {
namespace {

/// Each bell gets a cluster of nodes over kSpan times its width. It needs more of them if it sinks under another bell
/// far out in its tail, where it is steep: so many for each width out to there.
constexpr double kSpan = 10;
constexpr double kLeastNodes = 28;
constexpr double kMostNodes = 68;
constexpr double kNodesPerWidthOut = 12.5;

/// From kKnee times the narrowest width on, each factor of e gets this many more.
constexpr double kNodesPerFold = 5;
constexpr double kKnee = 4;

}  // namespace

GradedRule::GradedRule(const std::vector<Bell>& bells, double longest_step)
    : knee_(kKnee * std::ranges::min(bells, {}, &Bell::width).width), least_slope_(1 / longest_step) {
  const Bell widest = std::ranges::max(bells, {}, &Bell::width);
  for (const Bell& bell : bells) {
    const double widths_out = std::sqrt(2 * std::max(std::log(bell.height / widest.height), 0.0));
    clusters_.push_back({std::clamp(kNodesPerWidthOut * widths_out, kLeastNodes, kMostNodes), kSpan * bell.width});
  }
}

GradedRule::Place GradedRule::place(double x) const {
  const double root = std::sqrt(knee_ * knee_ + x * x);
  Place at{least_slope_ * x + kNodesPerFold * std::log((x + root) / knee_), least_slope_ + kNodesPerFold / root};
  for (const Cluster& cluster : clusters_) {
    const double inverse = 1 / std::sqrt(cluster.span * cluster.span + x * x);
    at.u += cluster.nodes * x * inverse;
    at.slope += cluster.nodes * cluster.span * cluster.span * inverse * inverse * inverse;
  }
  return at;
}

std::int64_t GradedRule::count_below(double x) const { return std::llround(place(x).u); }

GradedRule::Node GradedRule::node(std::int64_t index, double guess) const {
  constexpr double kLastMiss = 1e-10;
  const double u = static_cast<double>(index) + 0.5;
  // u(x) is concave, so Newton's method cannot overshoot from below.
  for (double x = guess;;) {
    const Place at = place(x);
    x += (u - at.u) / at.slope;
    if (!(std::abs(u - at.u) > kLastMiss + 1e-14 * u)) return {x, 1 / at.slope};
  }
}

}  // namespace spinodal
