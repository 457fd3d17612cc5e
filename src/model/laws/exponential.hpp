#pragma once

#include <cmath>
#include <numbers>

#include "model/law.hpp"
#include "numerics/gaussian.hpp"

namespace spinodal {

/// The density rate exp(-rate x) on x > 0, with second moment 1.
class ExponentialLaw final : public Law {
 public:
  double mean() const override { return 1 / kRate; }
  double second_moment() const override { return 1; }
  double sample(double u) const override { return -std::log1p(-u) / kRate; }

  Tilted tilt(double a, double b) const override {
    const double width = 1 / std::sqrt(a);
    const double t = (b - kRate) * width;
    const PositivePart part = positive_part(t);
    const double log_front = std::log(kRate * width) + kLogSqrtTwoPi;
    const double log_z = log_front + part.log_scaled_mass;
    return {.mean = part.mean * width,
            .variance = part.variance / a,
            .log_z = log_z,
            .log_fit = t > 0 ? log_front + part.log_mass + kRate * (kRate / 2 - b) / a : log_z - b * b / (2 * a)};
  }

 private:
  static constexpr double kRate = std::numbers::sqrt2;
};

}  // namespace spinodal
