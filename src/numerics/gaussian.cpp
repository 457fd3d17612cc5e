#include "numerics/gaussian.hpp"

#include <algorithm>
#include <boost/math/special_functions/erf.hpp>
#include <cmath>
#include <numbers>

namespace spinodal {
namespace {

using std::numbers::sqrt2;

/// Below this t, the direct formulas for the mean and the variance cancel.
constexpr double kTail = -4;

/// From Laplace's continued fraction, phi / Phi = x + c1 with c_k = k / (x + c_{k+1}) and x = -t.
PositivePart far_tail(double t) {
  const double x = -t;
  double c2 = 0;
  for (int k = 12 + static_cast<int>(500 / (x * x)); k >= 2; --k) c2 = k / (x + c2);
  const double c1 = 1 / (x + c2);
  const double log_scaled = -std::log(x + c1) - kLogSqrtTwoPi;
  return {log_scaled - x * x / 2, log_scaled, x + c1, c1, c1 * (c2 - c1)};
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

}  // namespace spinodal
