#include "learn/em.hpp"

#include <algorithm>
#include <cmath>

#include "learn/regression.hpp"
#include "model/model.hpp"

namespace spinodal {
namespace {

/// Keeps a prior that explains nothing from vanishing altogether.
constexpr double kLeastDensity = 1e-4;
constexpr double kLeastPower = 1e-12;

/// In a step, the noise is multiplied by at most this, to the power of the damping.
constexpr double kLargestNoiseStep = 1.5;

}  // namespace

Em::Em(const Parameters& model) : density_(model.rho), noise_(model.delta) {
  const Model parts(model);
  law_power_ = parts.x_prior.second_moment() / density_;
  f_power_ = parts.f_prior.second_moment();
  scale_shows_ = parts.channel(false).activation().information_dimension() > 0;
}

Em::Em(const Parameters& model, const Matrix& y, double noise_share) : Em(model) {
  if (scale_shows_) {
    const double total = seen_power(y) / activation_of(model).information_dimension();
    const double outlying = std::min(model.outlier_share * model.outlier_delta, total / 2);
    scale_ = std::sqrt(std::max(total - outlying, kLeastPower) / power());
  }
  noise_ = noise_share * power();
}

bool Em::fit_prior(const Activity& mean, double tolerance) {
  const double density = std::clamp(mean.active, kLeastDensity, 1.0);
  const double scale = scale_shows_ ? std::sqrt(std::max(mean.power, kLeastPower) / (density * law_power_)) : 1;
  const double moved = std::max(std::abs(density / density_ - 1), std::abs(scale / scale_ - 1));
  density_ = density;
  scale_ = scale;
  return moved < tolerance;
}

bool Em::fit_noise(double misfit, double damping, double least, double tolerance) {
  if (!(misfit >= 0)) return false;
  const double factor = std::pow(std::clamp(misfit, 1 / kLargestNoiseStep, kLargestNoiseStep), damping);
  noise_ = std::max(noise_ * factor, least);
  return std::abs(misfit - 1) < tolerance || noise_ == least;
}

}  // namespace spinodal
