#include "numerics/gaussian.hpp"

#include <algorithm>
#include <boost/math/quadrature/gauss.hpp>
#include <boost/math/special_functions/erf.hpp>
#include <cmath>
#include <numbers>
#include <utility>

namespace spinodal {
namespace {

using std::numbers::sqrt2;

/// Below this t, the direct formulas for the mean and the variance cancel.
constexpr double kTail = -4;

/// From Laplace's continued fraction, phi / Phi = x + c1 with c_k = k / (x + c_{k+1}) and x = -t.
PositivePart far_tail(double t) {
  const double x = -t;
  const double r = 1 / (x * x);
  double above = 0;  // c_k / x = above / below, which spares a chain of divisions
  double below = 1;
  for (int k = 12 + static_cast<int>(500 * r); k >= 3; --k) above = k * r * std::exchange(below, below + above);
  const double c2 = 2 * below / (x * (below + above));
  const double c1 = 1 / (x + c2);
  const double log_scaled = -std::log(x + c1) - kLogSqrtTwoPi;
  return {log_scaled - x * x / 2, log_scaled, x + c1, c1, c1 * (c2 - c1)};
}

/// An interval across which the log density changes by about 1 or less, where differences of tails would cancel.
CutNormal narrow_cut(double middle, double width) {
  using Rule = boost::math::quadrature::gauss<double, 7>;
  double mass = Rule::weights()[0];
  double first = 0;
  double second = 0;
  for (std::size_t i = 1; i < Rule::abscissa().size(); ++i) {
    const double x = Rule::abscissa()[i] * width / 2;
    const double rise = std::expm1(-2 * middle * x);  // from -x to x
    const double weight = Rule::weights()[i] * std::exp(x * (middle - x / 2));
    mass += weight * (2 + rise);
    first += weight * rise * x;
    second += weight * (2 + rise) * x * x;
  }
  const double shift = first / mass;
  const double variance = second / mass - shift * shift;
  return {std::log(mass * width / 2) - middle * middle / 2 - kLogSqrtTwoPi, middle + shift, variance, 1 - variance};
}

}  // namespace

double normal_quantile(double u) {
  using InDouble = boost::math::policies::policy<boost::math::policies::promote_double<false>>;
  return -sqrt2 * boost::math::erfc_inv(2 * u, InDouble());
}

double log_normal(double x, double variance) { return -0.5 * (x * x / variance + std::log(variance)) - kLogSqrtTwoPi; }

double logistic(double x) { return 1 / (1 + std::exp(-x)); }

double log_add(double a, double b) {
  const double larger = std::max(a, b);
  return std::isinf(larger) ? larger : larger + std::log1p(std::exp(-std::abs(a - b)));
}

PositivePart positive_part(double t) {
  if (t < kTail) return far_tail(t);
  const double tail = 0.5 * std::erfc(std::abs(t) / sqrt2);
  const double log_mass = t > 0 ? std::log1p(-tail) : std::log(tail);
  const double shift = std::exp(-t * t / 2 - kLogSqrtTwoPi) / (t > 0 ? 1 - tail : tail);
  return {log_mass, log_mass + t * t / 2, shift, t + shift, 1 - shift * (t + shift)};
}

CutNormal cut_normal(double low, double high, double width) {
  constexpr double kUnfelt = 45;  // a fall of the log density past which the farther end does not count
  const double middle = (low + high) / 2;
  if (middle < 0) {
    CutNormal mirrored = cut_normal(-high, -low, width);
    mirrored.mean = -mirrored.mean;
    return mirrored;
  }
  if (width * std::max(middle, 1.0) < 1) return narrow_cut(middle, width);
  const PositivePart near = positive_part(-low);
  if (width * middle > kUnfelt) return {near.log_mass, near.shift, near.variance, near.shift * near.mean};

  // The tail from `low` less that from `high`, as a mixture with a negative weight.
  const PositivePart far = positive_part(-high);
  const double ratio =
      std::exp(low > 0 ? far.log_scaled_mass - near.log_scaled_mass - width * middle : far.log_mass - near.log_mass);
  const double kept = 1 / (1 - ratio);
  const double gap = width + far.mean - near.mean;
  const double spread = kept * ratio * gap * gap;
  return {.log_mass = near.log_mass + std::log1p(-ratio),
          .mean = -kept * near.shift * std::expm1(-width * middle),
          .variance = kept * (near.variance - ratio * far.variance - spread),
          .narrowing = kept * (near.shift * near.mean - ratio * far.shift * far.mean + spread)};
}

}  // namespace spinodal
