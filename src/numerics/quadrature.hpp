#pragma once

#include <array>
#include <functional>
#include <vector>

namespace spinodal {

/// Several integrands that share their work.
using Integrands = std::array<double, 3>;

inline Integrands scaled(Integrands values, double weight) {
  for (double& value : values) value *= weight;
  return values;
}

inline void add(Integrands& sum, const Integrands& more) {
  for (std::size_t k = 0; k < sum.size(); ++k) sum[k] += more[k];
}

/// An interval, cut into panels that are narrow where the integrands change fast.
class Panels {
 public:
  static constexpr double kUsualTolerance = 1e-9;

  Panels(double low, double high) : low_(low), high_(high), cuts_{low, high} {}

  /// Adds cuts for a feature of that width, such as a Gaussian bump, out to where it has died away.
  Panels& around(double centre, double scale);

  /// The same, but without the cuts that fall near one that is there. Many features then cost no more than they need.
  Panels& sparingly_around(double centre, double scale);

  /// Gauss-Kronrod on each panel, halving the worst until the estimated error of each integral is under `tolerance`
  /// times the integral of its absolute value, plus its `least_size`. The estimate is that of the coarser rule, so the
  /// result is far better.
  Integrands integrate(const std::function<Integrands(double)>& f, double tolerance = kUsualTolerance,
                       const Integrands& least_size = {}) const;

  /// Adds the integrals to those of other intervals, to the accuracy that the sum needs.
  void add_to(Integrands& sum, const std::function<Integrands(double)>& f, const Integrands& least_size = {}) const;

 private:
  double low_;
  double high_;
  std::vector<double> cuts_;
};

}  // namespace spinodal
