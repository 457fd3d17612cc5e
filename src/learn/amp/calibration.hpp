#pragma once

#include "learn/amp/kernels.hpp"
#include "learn/amp/layer.hpp"
#include "model/model.hpp"

namespace spinodal::amp {

/// The density and the scale of X and the variance of the noise, as far as they have been learned.
class Calibration {
 public:
  /// As the student was told.
  explicit Calibration(const Parameters& model);

  /// The student's density, and the scale and noise that suit the power of the data.
  Calibration(const Parameters& model, const Matrix& y);

  double density() const { return density_; }
  double scale() const { return scale_; }
  double law_power() const { return law_power_; }
  double noise() const { return noise_; }
  double power() const { return density_ * scale_ * scale_ * law_power_ * f_power_; }  ///< the mean square of Z

  /// A step of expectation-maximisation for the density and the scale. True if they moved by less than `tolerance`.
  bool fit_prior(const Activity& activity, double tolerance = 0);

  /// Moves the noise toward the value at which the residuals are as large as AMP expects, which is also the fixed point
  /// of expectation-maximisation, but is reached without its crawl at small noise. True if it is within `tolerance` of
  /// that, or at `least`.
  bool fit_noise(const Movement& moved, double damping, double least, double tolerance = 0);

 private:
  double density_;
  double scale_ = 1;
  double noise_;
  double law_power_;  ///< the mean square of a non-zero entry of X, at scale 1
  double f_power_;
  bool scale_shows_;  ///< a sign does not show it
};

}  // namespace spinodal::amp
