#pragma once

#include <numbers>

#include "model/laws/exponential.hpp"

namespace spinodal {

/// An exponential with a random sign.
class LaplaceLaw final : public Law {
 public:
  double mean() const override { return 0; }
  double second_moment() const override { return 1; }
  double sample(double u) const override { return u < 0.5 ? -half_.sample(1 - 2 * u) : half_.sample(2 * u - 1); }

  Tilted tilt(double a, double b) const override {
    Tilted negative = half_.tilt(a, -b);
    negative.mean = -negative.mean;
    return mix(half_.tilt(a, b), -std::numbers::ln2, negative, -std::numbers::ln2);
  }

 private:
  ExponentialLaw half_;
};

}  // namespace spinodal
