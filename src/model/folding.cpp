// Either the true miss a = u - omega explains |u|, or that of its mirror image, -b, with b = a + 2 omega ~ N(a, 4 q).
// In these variables the double integral needs the noise's density only along its two axes, and by symmetry only for
// a, b > 0.

#include "model/folding.hpp"

#include <algorithm>
#include <cmath>

#include "numerics/gaussian.hpp"
#include "numerics/graded_rule.hpp"
#include "spinodal/parameters.hpp"

namespace spinodal {
namespace {

/// The midpoint rule integrates a Gaussian to 1e-13 with this step and out to this distance, in standard deviations.
constexpr double kGaussianStep = 0.8;
constexpr double kReach = 8;

/// Past this distance exp would take its slow path to return nearly 0.
constexpr double kUnderflow = 20;
constexpr double kLeastDensity = 1e-150;

/// Below this overlap, relative to the least variance of u, m_hat is linear in it.
constexpr double kFaintOverlap = 1e-11;

/// Below these, the series that stand in for the slow exp and log are good to 1e-12.
constexpr double kSmallExponent = 0.1;
constexpr double kSmallRatio = 1e-3;

/// A node of the rule for a or b, with what a linear channel says of that miss.
struct Miss {
  GradedRule::Node node;
  double distance;  ///< in standard deviations of b - a
  double bell;      ///< exp(-distance^2 / 2)
  double log_density;
  double density;
  double g;
};

Miss miss_at(const GradedRule::Node& node, const std::vector<Bell>& bells, double spread) {
  const auto bell_at = [](double distance) { return distance < kUnderflow ? std::exp(-distance * distance / 2) : 0; };
  double density = kLeastDensity;
  double pull = 0;
  for (const Bell& bell : bells) {
    const double part = bell.height * bell_at(node.x / bell.width);
    density += part;
    pull += part * node.x / (bell.width * bell.width);
  }
  return {node, node.x / spread, bell_at(node.x / spread), std::log(density), density, pull / density};
}

/// The density of b given a, up to its constant, if their signs are the same and if they are not.
struct Kernel {
  double same;
  double opposite;
};

Kernel kernel(const Miss& a, const Miss& b) {
  const double bells = a.bell * b.bell;
  if (const double x = a.distance * b.distance; x < kSmallExponent) {
    const double x2 = x * x;
    const double cosh = 1 + x2 * (1. / 2 + x2 * (1. / 24 + x2 * (1. / 720)));
    const double sinh = x * (1 + x2 * (1. / 6 + x2 * (1. / 120 + x2 * (1. / 5040))));
    return {bells * (cosh + sinh), bells * (cosh - sinh)};
  }
  const double same = std::exp(-(a.distance - b.distance) * (a.distance - b.distance) / 2);
  return {same, a.distance + b.distance < kReach ? bells * bells / same : 0};
}

/// -log(own), for two probabilities that add up to 1 and are proportional to the densities at a and b.
double surprise(const Miss& a, const Miss& b, double own, double other) {
  const double less = std::min(own, other);
  if (less > kSmallRatio) return -std::log(own);
  return std::max(b.log_density - a.log_density, 0.0) + less * (1 + less * (1. / 2 + less * (1. / 3)));
}

/// The integral over b, without its constant.
Folding given(const Miss& a, const std::vector<Miss>& band) {
  Folding sum{};
  for (const Miss& b : band) {
    const double inverse = 1 / (a.density + b.density);
    const double own = a.density * inverse;
    const double other = b.density * inverse;
    const Kernel k = kernel(a, b);
    const auto mean_square = [&](double first, double second) {
      return b.node.weight *
             (k.same * (first + second) * (first + second) + k.opposite * (first - second) * (first - second));
    };
    sum.m_hat += mean_square(own * a.g, -other * b.g);
    sum.g_variance += own * other * mean_square(a.g, b.g);
    sum.psi_rise += b.node.weight * (k.same + k.opposite) * surprise(a, b, own, other);
  }
  return sum;
}

}  // namespace

Folding fold(const std::vector<Noise>& noises, double q, double v) {
  std::vector<Bell> bells;
  for (const Noise& noise : noises) {
    const double width = std::sqrt(v + noise.variance);
    bells.push_back({noise.share * std::exp(-kLogSqrtTwoPi) / width, width});
  }
  const auto widths = std::ranges::minmax(bells, {}, &Bell::width);
  const double resolved = std::max(q, kFaintOverlap * widths.min.width * widths.min.width);
  const double spread = 2 * std::sqrt(resolved);
  const GradedRule over_a(bells, kInfinity);
  const GradedRule over_b(bells, kGaussianStep * spread);

  Folding sum{};
  std::vector<Miss> band;  // the nodes of b within reach of a
  std::int64_t next = 0;   // the index of the one after them
  Miss a{};
  for (std::int64_t i = 0, last = over_a.count_below(kReach * widths.max.width); i < last; ++i) {
    a = miss_at(over_a.node(i, a.node.x + a.node.weight), bells, spread);
    const double low = std::max(a.node.x - kReach * spread, 0.0);
    band.erase(band.begin(), std::ranges::find_if(band, [&](const Miss& b) { return b.node.x > low; }));
    if (band.empty()) next = over_b.count_below(low);
    for (const std::int64_t end = over_b.count_below(a.node.x + kReach * spread); next < end; ++next) {
      const double guess = band.empty() ? low : band.back().node.x + band.back().node.weight;
      band.push_back(miss_at(over_b.node(next, guess), bells, spread));
    }
    const Folding inner = given(a, band);
    const double weight = 2 * a.node.weight * a.density * std::exp(-kLogSqrtTwoPi) / spread;
    sum.m_hat += weight * inner.m_hat * (q / resolved);
    sum.g_variance += weight * inner.g_variance;
    sum.psi_rise += weight * inner.psi_rise;
  }
  return sum;
}

}  // namespace spinodal
