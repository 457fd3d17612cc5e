#pragma once

#include <cmath>

#include "model/law.hpp"
#include "numerics/gaussian.hpp"

namespace spinodal {

/// N(mean, 1).
class GaussianLaw final : public Law {
 public:
  explicit GaussianLaw(double mean) : mean_(mean) {}

  double mean() const override { return mean_; }
  double second_moment() const override { return 1 + mean_ * mean_; }
  double sample(double u) const override { return mean_ + normal_quantile(u); }
  std::vector<Part> parts() const override { return {{1, mean_, 1}}; }

  Tilted tilt(double a, double b) const override {
    const double v = 1 / (1 + a);
    const double log_width = -0.5 * std::log1p(a);
    const double miss = b - a * mean_;
    return {.mean = (b + mean_) * v,
            .variance = v,
            .log_z = log_width + 0.5 * v * (b * b + mean_ * (b + miss)),
            .log_fit = log_width - 0.5 * v * miss * miss / a};
  }

 private:
  double mean_;
};

}  // namespace spinodal
