// y is a count of mean exp(a), where a = gain u + bias. A large count pins a very sharply, so a is measured from log y,
// or from 0 if y = 0. Its mean in those terms is d, and its variance tau.

#include <algorithm>
#include <boost/math/distributions/poisson.hpp>
#include <cmath>
#include <numbers>

#include "model/outputs/output.hpp"
#include "model/through_noises.hpp"

namespace spinodal {
namespace {

namespace policies = boost::math::policies;
using InDouble =
    policies::policy<policies::promote_double<false>, policies::discrete_quantile<policies::integer_round_up>>;

/// The trapezoidal rule is good to 1e-13 with these steps: for a bell, in its standard deviations, and for exp(-e^a).
constexpr double kBellStep = 0.75;
constexpr double kCliffStep = 0.27;

/// A fall of the log density past which nothing counts, and as many standard deviations of a bell.
constexpr double kDepth = 33;
constexpr double kReach = 7.7;

/// Far above the tau of any model. Only an algorithm that diverges gets there, and the rule would take too long.
constexpr double kWidest = 1e5;

/// The sum over y takes strides that grow smoothly from 1, around the count kOnset, to a share of y. That share is at
/// most kLongestStride, and kStride standard deviations of a. By Poisson's summation formula no digit is lost.
constexpr double kOnset = 15;
constexpr double kOnsetWidth = 2.2;
constexpr double kLongestStride = 0.35;
constexpr double kStride = 0.4;

/// Where short strides would take more terms than this, a smooth step at kHandOver, of the width kBlend, hands the sum
/// over to an integral, which errs by exp(-2 pi^2 kBlend^2).
constexpr double kMostTerms = 200;
constexpr double kHandOver = 12;
constexpr double kBlend = 1.3;

/// exp(x) - 1 - x.
double exp_remainder(double x) {
  if (std::abs(x) > 0.1) return std::expm1(x) - x;
  double series = 0;
  for (int k = 10; k >= 2; --k) series = (1 + series) * x / k;
  return series * x;
}

/// The likelihood of one count, which need not be whole.
class Count {
 public:
  explicit Count(double y) : y_(y), peak_(y > 0 ? log_peak(y) : 0) {}

  Evidence evidence(double d, double tau) const {
    if (!(std::isfinite(d) && tau < kWidest)) return {kNaN, kNaN, kNaN, kNaN};
    const double mode = mode_for(d, tau);
    const double rate = rate_at(mode);
    const bool sharp = tau * rate > 1;  // then the likelihood sets the width, and the score's moments would cancel
    const double pull = sharp ? (mode - d) / tau : -surplus_at(mode);
    const double unit = 1 / std::sqrt((1 + tau * rate) / (kBellStep * kBellStep) + tau / (kCliffStep * kCliffStep));

    // Moments of x = a - mode, and of e^x - 1.
    double mass = 1;
    std::array<double, 4> sums{};
    for (const double step : {unit * std::sqrt(tau), -unit * std::sqrt(tau)}) {
      const double first_remainder = exp_remainder(step);
      const double first_rise = first_remainder + step;
      double remainder = 0;
      double rise = 0;
      for (int i = 1;; ++i) {
        remainder += first_remainder + rise * first_rise;
        rise += (1 + rise) * first_rise;
        const double fall = rate * remainder + i * unit * i * unit / 2;
        if (!(fall < kDepth)) break;
        const double weight = std::exp(-fall);
        mass += weight;
        sums[0] += weight * i * step;
        sums[1] += weight * i * step * i * step;
        sums[2] += weight * rate * rise;
        sums[3] += weight * rate * rise * rate * rise;
      }
    }
    for (double& sum : sums) sum /= mass;
    const double variance = sums[1] - sums[0] * sums[0];
    const double at_mode = y_ > 0 ? peak_ - y_ * exp_remainder(mode) : -rate;
    return {.log_z = at_mode - tau * pull * pull / 2 + std::log(mass * unit) - kLogSqrtTwoPi,
            .g = pull + (sharp ? sums[0] / tau : -sums[2]),
            .h = sharp ? (1 - variance / tau) / tau : rate + sums[2] - (sums[3] - sums[2] * sums[2]),
            .variance = variance};
  }

  /// The root of x - d + tau (rate - y). That is convex and rises, so Newton's method falls to it from a bound above.
  double mode_for(double d, double tau) const {
    constexpr double kLastStep = 1e-8;
    double x = d;
    if (y_ > 0) {
      x = std::min(d / (1 + tau * y_), d > 0 ? std::log1p(d / (tau * y_)) : d + tau * y_);
    } else if (const double level = d + std::log(tau); level > 1) {
      x = std::log(level / tau);
    }
    while (true) {
      const double surplus = surplus_at(x);
      const double step = (x - d + tau * surplus) / (1 + tau * std::max(surplus + y_, 0.0));
      x -= step;
      if (!(step > kLastStep * std::min(1.0, std::abs(x) + kLastStep) + 1e-15 * std::abs(x))) return x;
    }
  }

 private:
  /// log(y^y e^-y / y!). Stirling's series takes over where the terms cancel.
  static double log_peak(double y) {
    if (y < 30) return y * (std::log(y) - 1) - boost::math::lgamma(y + 1, InDouble());
    const double r = 1 / (y * y);
    return -std::log(y) / 2 - kLogSqrtTwoPi - (1. / 12 - r * (1. / 360 - r * (1. / 1260 - r / 1680))) / y;
  }

  double rate_at(double x) const { return (y_ > 0 ? y_ : 1) * std::exp(x); }
  double surplus_at(double x) const { return y_ > 0 ? y_ * std::expm1(x) : std::exp(x); }  ///< rate - y

  double y_;
  double peak_;
};

/// The averages, in the units of a: its known part is N(bias, q), and z adds v to that.
class Averages {
 public:
  Averages(std::vector<Noise> noises, double bias, double q, double v)
      : noises_(std::move(noises)), bias_(bias), q_(q), v_(v) {
    std::ranges::sort(noises_, {}, &Noise::variance);
  }

  Integrands over_counts() const {
    const double spread = std::sqrt(q_ + v_ + noises_.back().variance);
    const double most_rate = std::exp(bias_ + spread * (kReach + spread));  // g^2 grows like the rate
    const double most = most_rate + kReach * std::sqrt(most_rate) + kHandOver;
    const double stride = std::min(kStride * std::sqrt(q_ + v_ + noises_.front().variance), kLongestStride);
    const bool few = stride == kLongestStride || Term(kMostTerms, stride).y > most;
    return few ? in_strides(stride, most) : by_integral(most);
  }

 private:
  /// Term k of a sum in strides: y = k exp(stride ramp(k)), where the ramp's slope is a normal distribution function.
  struct Term {
    Term(double k, double stride) {
      const double x = (k - kOnset) / kOnsetWidth;
      const double slope = std::erfc(-x / std::numbers::sqrt2) / 2;
      const double stretch = std::exp(stride * kOnsetWidth * (x * slope + std::exp(-x * x / 2 - kLogSqrtTwoPi)));
      y = k * stretch;
      weight = stretch + y * stride * slope;
    }

    double y;
    double weight;  ///< dy / dk
  };

  Integrands in_strides(double stride, double most) const {
    Integrands sum{};
    for (int k = 0;; ++k) {
      const auto [y, weight] = Term(k, stride);
      const Integrands term = scaled(of_count(y, bias_ - std::log(std::max(y, 1.0))), weight);
      add(sum, term);
      if (y > most || (y > std::exp(bias_) + 1 && term[0] < 1e-14 * sum[0])) return sum;
    }
  }

  Integrands by_integral(double most) const {
    const auto share_above = [](double distance) { return std::erfc(-distance / kBlend / std::numbers::sqrt2) / 2; };
    Integrands sum{};
    for (int y = 0; y <= kHandOver + kReach * kBlend; ++y) {
      add(sum, scaled(of_count(y, bias_ - std::log(std::max(y, 1))), share_above(kHandOver - y)));
    }
    Panels panels(std::log(kHandOver - kReach * kBlend) - bias_, std::log(most) - bias_);  // of log y - bias
    panels.sparingly_around(std::log(kHandOver) - bias_, 2 * kBlend / kHandOver);
    for (const Noise& noise : noises_) {
      panels.sparingly_around(0, std::sqrt(q_ + v_ + noise.variance + std::exp(-bias_)));
    }
    panels.add_to(sum, [&](double x) {
      const double y = std::exp(bias_ + x);
      return scaled(of_count(y, -x), y * share_above(y - kHandOver));
    });
    return sum;
  }

  /// The posterior of the known part of a under one noise.
  struct Bump {
    double log_mass;
    double centre;
    double width;
  };

  Bump bump(const Count& count, double d, const Noise& noise) const {
    const double tau = v_ + noise.variance;
    const Evidence whole = count.evidence(d, q_ + tau);
    const double share = q_ / (q_ + tau);
    return {whole.log_z, share * count.mode_for(d, q_ + tau) + d * tau / (q_ + tau),
            std::sqrt(share * (tau + share * whole.variance))};
  }

  /// The mean over the known part of a, which is N(d, q).
  Integrands of_count(double y, double d) const {
    constexpr double kNoMass = -400;  // a log probability that no count makes up for
    constexpr double kTailWidths = 40;
    const Count count(y);
    const auto respond = [&](double mean) {
      return through_noises(noises_, v_, [&](double tau) { return count.evidence(mean, tau); });
    };
    if (q_ == 0) return weighted(respond(d));
    std::vector<Bump> bumps;
    for (const Noise& noise : noises_) {
      if (const Bump next = bump(count, d, noise); next.log_mass > kNoMass) bumps.push_back(next);
    }
    if (bumps.empty()) return {};

    const Bump& first = bumps.front();
    const double origin = first.centre;
    const double log_height = -std::log(q_) / 2 - kLogSqrtTwoPi;
    double log_weight = 0;
    const auto at = [&](double offset) {
      const Response response = respond(origin + offset);
      log_weight = response.log_z + log_height - (origin - d + offset) * (origin - d + offset) / (2 * q_);
      return scaled({response.g * response.g, response.variance, response.log_z}, std::exp(log_weight));
    };
    if (noises_.size() > 1) {
      double end = 0;
      for (const Bump& b : bumps) end = std::max(end, std::abs(b.centre - first.centre) + kTailWidths * b.width);
      Panels panels(-end, end);
      for (const Bump& b : bumps) panels.sparingly_around(b.centre - first.centre, b.width);
      return panels.integrate(at);
    }
    // One bump is log-concave, so the trapezoidal rule can go outward until it has died away.
    const double cliff = kCliffStep * kCliffStep + (v_ + noises_.front().variance) / 8;
    const double step = 1 / std::sqrt(1 / std::pow(kBellStep * first.width, 2) + 1 / cliff);
    Integrands sum = at(0);
    const double least = log_weight - kDepth;
    for (const double way : {step, -step}) {
      int i = 0;
      do {
        add(sum, at(++i * way));
      } while (log_weight > least);
    }
    return scaled(sum, step);
  }

  std::vector<Noise> noises_;  ///< the least first
  double bias_;
  double q_;
  double v_;
};

class Poisson final : public DiscreteOutput {
 public:
  using DiscreteOutput::DiscreteOutput;

  /// The quantile. Cornish and Fisher's expansion is off by one count with a chance under 1 / rate.
  double draw(double u, double chance) const override {
    constexpr double kMostListed = 100;
    constexpr double kMostExact = 1e8;
    const double rate = std::exp(argument(u));
    if (rate > kMostExact) {
      const double z = normal_quantile(chance);
      return std::round(rate + std::sqrt(rate) * z + (z * z - 1) / 6);
    }
    if (rate > kMostListed) return quantile(boost::math::poisson_distribution<double, InDouble>(rate), chance);
    double y = 0;
    for (double term = std::exp(-rate); chance > term && (y < rate || term > 1e-17); term *= rate / ++y) chance -= term;
    return y;
  }

  bool reaches(double y) const override { return y >= 0 && std::isfinite(y) && y == std::floor(y); }

  Evidence evidence(double y, double omega, double t) const override {
    const Evidence a = Count(y).evidence(argument(omega) - std::log(std::max(y, 1.0)), square() * t);
    return {a.log_z, definition().gain * a.g, square() * a.h, a.variance / square()};
  }

  /// That of a rare, large count. Such counts shape m_hat far under the variance that the mean count resolves.
  double most_information(double t) const override {
    return square() * std::exp(definition().bias + square() * t + 2 * definition().gain * std::sqrt(t));
  }

  Integrands averages(const std::vector<Noise>& noises, double q, double v) const override {
    std::vector<Noise> of_a = noises;
    for (Noise& noise : of_a) noise.variance *= square();
    const Integrands a = Averages(std::move(of_a), definition().bias, square() * q, square() * v).over_counts();
    return {square() * a[0], a[1] / square(), a[2]};
  }

 private:
  double square() const { return definition().gain * definition().gain; }
  double argument(double u) const { return definition().gain * u + definition().bias; }
};

}  // namespace

std::shared_ptr<const DiscreteOutput> make_poisson(const ActivationParameters& definition) {
  return std::make_shared<const Poisson>(definition);
}

}  // namespace spinodal
