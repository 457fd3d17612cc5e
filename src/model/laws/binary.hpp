#pragma once

#include <cmath>
#include <numbers>

#include "model/law.hpp"

namespace spinodal {

/// -1 or +1, equally likely.
class BinaryLaw final : public Law {
 public:
  double mean() const override { return 0; }
  double second_moment() const override { return 1; }
  double sample(double u) const override { return u < 0.5 ? -1 : 1; }
  std::vector<Part> parts() const override { return {{0.5, -1, 0}, {0.5, 1, 0}}; }

  Tilted tilt(double a, double b) const override {
    const double odds = std::exp(-2 * std::abs(b));  // of the less likely sign
    const double log_sum = std::log1p(odds) - std::numbers::ln2;
    const double miss = std::abs(b) - a;
    return {.mean = std::tanh(b),
            .variance = 4 * odds / ((1 + odds) * (1 + odds)),
            .log_z = log_sum + std::abs(b) - a / 2,
            .log_fit = log_sum - miss * miss / (2 * a)};
  }
};

}  // namespace spinodal
