#pragma once

#include "spinodal/matrix.hpp"
#include "spinodal/parameters.hpp"

namespace spinodal {

/// The expectation step for the prior of X, as sums or means over its entries.
struct Activity {
  double active = 0;  ///< the probability that x is not 0
  double power = 0;   ///< the posterior's second moment
};

/// Expectation-maximisation of the density and the scale of X and of the variance of the noise (docs/amp.md, "Learning
/// the parameters").
class Em {
 public:
  /// A learned noise starts at this share of the data's power, since it falls more safely than it rises.
  static constexpr double kFirstNoise = 1e-2;

  /// As the student was told.
  explicit Em(const Parameters& model);

  /// The student's density, the scale that suits the power of the data, and that share of it as noise.
  Em(const Parameters& model, const Matrix& y, double noise_share = kFirstNoise);

  double density() const { return density_; }
  double scale() const { return scale_; }
  double law_power() const { return law_power_; }
  double noise() const { return noise_; }
  double power() const { return density_ * scale_ * scale_ * law_power_ * f_power_; }  ///< the mean square of Z

  /// density <- <P(x != 0)> and scale^2 <- <x^2> / (density law_power). True if both moved by less than `tolerance`.
  bool fit_prior(const Activity& mean, double tolerance = 0);

  /// noise <- noise misfit^damping, where misfit = sum g^2 / sum h, or NaN if nothing is seen. That has the fixed point
  /// of the maximisation step, without its crawl at small noise. True if it is within `tolerance` of it, or at `least`.
  bool fit_noise(double misfit, double damping, double least, double tolerance = 0);

 private:
  double density_;
  double scale_ = 1;
  double noise_;
  double law_power_;  ///< the mean square of a non-zero entry of X, at scale 1
  double f_power_;
  bool scale_shows_;  ///< a sign does not show it
};

}  // namespace spinodal
