#include "model/prior.hpp"

#include <algorithm>
#include <cmath>

#include "model/gauss_bernoulli.hpp"
#include "numerics/gaussian.hpp"
#include "numerics/quadrature.hpp"

namespace spinodal {
namespace {

/// Stands in for a = 0, where a law's formulas may be 0/0 though their limit is finite.
constexpr double kLeastPrecision = 1e-100;

/// Below this s the first order in s is exact to rounding.
constexpr double kLinearSnr = 1e-14;

/// The shift of the posterior mean is a difference of terms near 1, and loses digits like 1 / sqrt(s). Below this s Q
/// the overlap is a parabola instead.
constexpr double kParabolicSnr = 3e-7;

/// Below this s Q, the information is the integral of mmse / 2, since its own formula has only an absolute accuracy.
constexpr double kWeakSignal = 1e-4;

/// Standard deviations past which neither the noise nor an exponential tail counts.
constexpr double kReach = 40;

}  // namespace

Prior::Prior(const std::string& law, double density, double shift)
    : name_(law),
      density_(density),
      shift_(shift),
      log_on_(std::log(density)),
      log_off_(std::log1p(-density)),
      law_(make_law(law, shift)) {}

Tilted Prior::tilt(double a, double b) const {
  const Tilted on = law_->tilt(a, b);
  if (density_ == 1) return on;
  return mix(on, log_on_, {.mean = 0, .variance = 0, .log_z = 0, .log_fit = -b * b / (2 * a)}, log_off_);
}

Posterior Prior::posterior(double a, double b) const {
  const Tilted on = law_->tilt(std::max(a, kLeastPrecision), b);
  if (density_ == 1) return {on.mean, on.variance, on.log_z, 1};
  const Split split = split_by(log_on_ + on.log_z, log_off_);
  return {.mean = split.first * on.mean,
          .variance = split.first * (on.variance + split.second * on.mean * on.mean),
          .log_z = split.log_total,
          .active = split.first};
}

template <class T>
void Prior::denoise(std::span<const T> a, std::span<const T> b, std::span<T> mean, std::span<T> variance) const {
  for (std::size_t i = 0; i < b.size(); ++i) {
    const Posterior entry = posterior(a[i], b[i]);
    mean[i] = static_cast<T>(entry.mean);
    variance[i] = static_cast<T>(entry.variance);
  }
}

template void Prior::denoise(std::span<const float>, std::span<const float>, std::span<float>, std::span<float>) const;
template void Prior::denoise(std::span<const double>, std::span<const double>, std::span<double>,
                             std::span<double>) const;

/// The posterior variance, the squared shift of the mean and -log_fit, averaged over y = sqrt(s) x + z.
std::array<double, 3> Prior::averages(double s) const {
  const double root = std::sqrt(s);
  const double centre = root * law_->mean();
  const double spread = std::sqrt(1 + s * (law_->second_moment() - law_->mean() * law_->mean()));
  Panels panels(std::min(centre, 0.0) - kReach * spread, std::max(centre, 0.0) + kReach * spread);
  panels.around(0, 1).around(centre, spread);
  // A discrete law errs halfway between two of its values, or between one and 0.
  double before = 0;
  for (const double value : law_->values()) {
    panels.around(root * value, 1);
    for (const double other : {before, 0.0}) panels.around(root * (value + other) / 2, 1 / spread);
    before = value;
  }
  const double prior_mean = mean();
  return panels.integrate([&](double y) -> Integrands {
    const Tilted at = tilt(s, root * y);
    const double density = std::exp(at.log_fit - kLogSqrtTwoPi);
    const double moved = at.mean - prior_mean;
    return {density * at.variance, density * moved * moved, -density * at.log_fit};
  });
}

/// Past this s, s mmse(s) is information_dimension() to rounding: a discrete law's error has underflowed.
double Prior::sharpest_snr() const {
  std::vector<double> values = law_->values();
  if (values.empty()) return 1e40;
  values.push_back(0);
  double gap = std::abs(values.front()) + std::abs(values[values.size() - 2]);
  for (const double one : values) {
    for (const double other : values) gap = one > other ? std::min(gap, one - other) : gap;
  }
  return 1e4 / (gap * gap);
}

Risk Prior::centred_risk(double s) const {
  if (unit_normal()) return {1 / (1 + s), std::isinf(s) ? 1 : s / (1 + s)};
  if (s > sharpest_snr()) return {information_dimension() / s, variance()};
  if (gauss_bernoulli() && s > kLinearSnr) return gauss_bernoulli_risk(density_, s);
  if (const double end = kParabolicSnr / law_->second_moment(); s < end) {
    const double slope = variance() * variance();
    const double bend = s * law_->second_moment() <= kLinearSnr ? 0 : centred_risk(end).overlap / end - slope;
    const double overlap = s * (slope + bend * s / end);
    return {variance() - overlap, overlap};
  }
  const auto average = averages(s);
  return {average[0], average[1]};
}

Risk Prior::risk(double s) const {
  const Risk centred = centred_risk(s);
  return {centred.error, centred.overlap + mean() * mean()};
}

double Prior::information(double s) const {
  if (unit_normal()) return 0.5 * std::log1p(s);
  if (s * law_->second_moment() < kWeakSignal) {
    const double offset = 0.5 / std::sqrt(3.0);  // the two-point Gauss rule
    return s * (risk(s * (0.5 - offset)).error + risk(s * (0.5 + offset)).error) / 4;
  }
  const double sharpest = sharpest_snr();
  const double beyond =
      s > sharpest && information_dimension() > 0 ? 0.5 * information_dimension() * std::log(s / sharpest) : 0;
  s = std::min(s, sharpest);
  return beyond + (gauss_bernoulli() ? gauss_bernoulli_information(density_, s) : averages(s)[2] - 0.5);
}

}  // namespace spinodal
