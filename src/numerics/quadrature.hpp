#pragma once

#include <array>
#include <functional>
#include <vector>

namespace spinodal {

/// Several integrands that share their work.
using Integrands = std::array<double, 3>;

/// An interval, cut into panels that are narrow where the integrands change fast.
class Panels {
 public:
  Panels(double low, double high) : low_(low), high_(high), cuts_{low, high} {}

  /// Adds cuts for a feature of that width, such as a Gaussian bump, out to where it has died away.
  Panels& around(double centre, double scale);

  /// Gauss-Kronrod on each panel, halving the worst until the estimated error of each integral is under `tolerance`
  /// times the integral of its absolute value. The estimate is that of the coarser rule, so the result is far better.
  Integrands integrate(const std::function<Integrands(double)>& f, double tolerance = 1e-9) const;

 private:
  double low_;
  double high_;
  std::vector<double> cuts_;
};

}  // namespace spinodal
