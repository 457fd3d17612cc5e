#include "model/gauss_bernoulli.hpp"

#include <algorithm>
#include <cmath>
#include <complex>
#include <numbers>

#include "numerics/gaussian.hpp"

namespace spinodal {
namespace {

/// The rule's error is about exp(-kDigits).
constexpr double kDigits = 42;

/// Calls add(z^2, weight, log odds) on the nodes of a trapezoidal rule over z ~ N(0, 1). The odds are those for a
/// zero entry, (1 - rho) / rho sqrt(1 + s) exp(-s z^2 / 2). It stops where odds times weight has vanished, or with
/// `to_the_end` where the weight has.
template <class Add>
void for_each_node(double rho, double s, bool to_the_end, Add add) {
  const double level = std::log((1 - rho) / rho) + 0.5 * std::log1p(s);
  // The error is set by the nearest pole of 1 / (1 + odds), and by how the weight grows toward it.
  const double pole = std::sqrt(std::complex(level, std::numbers::pi) * (2 / s)).imag();
  const double strip = std::min(pole, std::sqrt(2 * kDigits));
  const double step = 2 * std::numbers::pi * strip / (kDigits + strip * strip / 2);
  const double last =
      to_the_end ? 2 * (kDigits + std::max(level, 0.0)) : 2 * (kDigits + std::max(level, 0.0)) / (1 + s);
  const double front = step * std::exp(-kLogSqrtTwoPi);
  const int nodes = static_cast<int>(std::sqrt(last) / step) + 1;
  for (int i = 0; i <= nodes; ++i) {
    const double z2 = i * step * i * step;
    add(z2, (i == 0 ? 1 : 2) * front * std::exp(-z2 / 2), level - s * z2 / 2);
  }
}

/// E z^2 times the probability of a zero entry (side 1) or of a non-zero one (side -1).
double share_of_power(double rho, double s, double side) {
  double sum = 0;
  for_each_node(rho, s, side < 0, [&](double z2, double weight, double log_odds) {
    sum += weight * z2 / (1 + std::exp(-side * log_odds));
  });
  return sum;
}

}  // namespace

Risk gauss_bernoulli_risk(double rho, double s) {
  // The two shares add up to 1, so the smaller one gives both.
  double missed = share_of_power(rho, s, 1);
  double found = 1 - missed;
  if (missed > 0.9) {
    found = share_of_power(rho, s, -1);
    missed = 1 - found;
  }
  return {.error = rho * (1 + s * missed) / (1 + s), .overlap = rho * s * found / (1 + s)};
}

double gauss_bernoulli_information(double rho, double s) {
  double doubt = 0;  // the entropy of the support given the data, over rho
  for_each_node(rho, s, false, [&](double /*z2*/, double weight, double log_odds) {
    const double odds = std::exp(log_odds);
    const double soft = std::log1p(std::min(odds, 1 / odds));
    doubt += weight * ((1 + odds) * soft + (log_odds > 0 ? log_odds : -odds * log_odds));
  });
  return rho * (0.5 * std::log1p(s) - std::log(rho) - doubt) - (1 - rho) * std::log1p(-rho);
}

}  // namespace spinodal
