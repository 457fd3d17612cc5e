#include "theory/student/factor.hpp"

#include <algorithm>
#include <cmath>

#include "model/student/survey.hpp"
#include "numerics/roots.hpp"

namespace spinodal::student {
namespace {

/// Below this M^2 Q / S, m = M Q v has more digits than its integral.
constexpr double kLinearSnr = 1e-10;

/// A rest under this share of the integral that it is taken from is integrated again, unless the gain is as near as can
/// be.
constexpr double kLeastShare = 1e-3;
constexpr double kGainRounding = 1e-10;

/// The scales of a law with exponential tails past which they do not count.
constexpr double kTailReach = 28;

/// The law of B, and of the teacher's entry given B.
class Heard {
 public:
  Heard(const Prior& teacher, const Fields& fields) : m_(fields.m), s_(fields.s) {
    for (const Part& part : teacher.parts()) add(part);
    if (!sources_.empty()) return;
    law_ = &teacher.law();
    law_height_ = teacher.density() * std::exp(-kLogSqrtTwoPi) / std::sqrt(s_);
    if (teacher.density() < 1) add({1 - teacher.density(), 0, 0});
    reach_ = kGaussianReach * std::sqrt(s_) + kTailReach * m_;
  }

  /// Calls add(density, mean, variance) for each part of the teacher's prior.
  template <class Add>
  void for_each_part(double b, const Add& add) const {
    constexpr double kUnderflow = 700;
    for (const Source& source : sources_) {
      const double off = b - source.centre;
      const double exponent = off * off * source.sharpness;
      if (exponent < kUnderflow)
        add(source.height * std::exp(-exponent), source.mean + source.pull * off, source.variance);
    }
    if (law_ == nullptr) return;
    const double m = std::max(m_, 1e-50 * std::sqrt(s_));  // a tilt needs a > 0
    const Tilted at = law_->tilt(m * m / s_, m * b / s_);
    add(law_height_ * std::exp(at.log_fit), at.mean, at.variance);
  }

  double density(double b) const {
    double sum = 0;
    for_each_part(b, [&](double density, double /*mean*/, double /*variance*/) { sum += density; });
    return sum;
  }

  double reach() const { return reach_; }

  void cut(Mesh& mesh) const {
    for (const Source& source : sources_) mesh.bell(source.centre, source.width);
    if (law_ != nullptr) mesh.bell(0, std::sqrt(s_)).bell(0, std::sqrt(s_ + m_ * m_));
  }

 private:
  struct Source {
    double centre;
    double width;
    double sharpness;
    double height;
    double mean;
    double pull;
    double variance;
  };

  void add(const Part& part) {
    const double spread = m_ * m_ * part.variance + s_;
    const double width = std::sqrt(spread);
    sources_.push_back({m_ * part.mean, width, 0.5 / spread, part.weight * std::exp(-kLogSqrtTwoPi) / width, part.mean,
                        m_ * part.variance / spread, part.variance * s_ / spread});
    reach_ = std::max(reach_, std::abs(m_ * part.mean) + kGaussianReach * width);
  }

  double m_;
  double s_;
  std::vector<Source> sources_;
  const Law* law_ = nullptr;  ///< one that is no mixture of Gaussians
  double law_height_ = 0;
  double reach_ = 0;
};

/// The slack a - p U at which q + w + v / beta lies on the sphere.
double slack_on_sphere(const Penalty& penalty, double b2, double u, double p) {
  const double t = 1 / penalty.beta;
  const double radius2 = *penalty.sphere;
  const double plain = (t + std::sqrt(t * t + 4 * radius2 * b2)) / (2 * radius2);
  if (u == 0) return plain;
  const auto shortfall = [&](double log_slack) {
    const double slack = std::exp(log_slack);
    return std::log(radius2 / (b2 / (slack * slack) + (u / slack + t) / (slack + p * u)));
  };
  return std::exp(find_rising_root(shortfall, std::log(plain), -700, 700));
}

/// The estimate is B / (a - p U), whatever the teacher's law.
FactorAverages linear_averages(double power, const Penalty& penalty, const Fields& fields, double p) {
  const double b2 = fields.m * fields.m * power + fields.s;
  const double stiffness = penalty.wells.front().quadratic;
  const double slack = penalty.sphere ? slack_on_sphere(penalty, b2, fields.u, p) : fields.a + stiffness - p * fields.u;
  if (!(slack > 0)) return {.overlaps = {.gain = kNaN, .rest = kNaN, .v = kNaN}};
  const double a = slack + p * fields.u;
  const Overlaps found{power, fields.m / slack, fields.s / (slack * slack), 1 / a, fields.u / (a * slack)};
  const double pull = p * fields.u / slack;
  return {.overlaps = found,
          .slope2 = 1 / (slack * slack),
          .within2 = 1 / (a * a),
          .entropy = std::isinf(penalty.beta) ? 0 : kLogSqrtTwoPi + (1 - std::log(penalty.beta * a)) / 2,
          .cost = stiffness * (found.q() + found.w + found.v / penalty.beta) / 2,
          .complexity = (std::log1p(pull) - pull - p * p * fields.u * found.q()) / 2};
}

}  // namespace

FactorAverages factor_averages(const Prior& teacher, const Penalty& penalty, const Fields& fields, double p,
                               double near_gain) {
  const double power = teacher.second_moment();
  if (penalty.gaussian()) return linear_averages(power, penalty, fields, p);
  const Denoiser denoiser(penalty, fields.a);
  const std::vector<Bend> bends = denoiser.bends();
  const Heard heard(teacher, fields);
  const bool even = penalty.even && teacher.law().symmetric();
  Mesh mesh(even ? 0 : -heard.reach(), heard.reach());
  for (const Bend& bend : bends) mesh.step(bend.at, std::max(bend.width, std::sqrt(fields.u) / 2));
  heard.cut(mesh);

  const auto integrand = [&](double b, const Survey& at) {
    const double estimate = at.mean.first;
    double mass = 0;
    double error = 0;
    double pull = 0;
    heard.for_each_part(b, [&](double density, double mean, double variance) {
      const double miss = estimate - near_gain * mean;
      mass += density;
      error += density * (miss * miss + near_gain * near_gain * variance);
      pull += density * (miss * mean - near_gain * variance);
    });
    const double slope = at.mean.second + p * at.spread;
    return std::array{error,
                      mass * at.mean.second,
                      mass * at.spread,
                      mass * slope * slope,
                      pull,
                      std::isinf(at.second2) ? 0 : mass * at.second2,
                      mass * at.mean.entropy,
                      mass * at.mean.cost,
                      mass * at.mean.zero,
                      mass * at.complexity};
  };
  std::array<double, 10> least{};
  std::fill(least.begin() + 4, least.end(), kInfinity);
  std::array<double, 10> sums =
      fields.u > 0
          ? mesh.integrate([&](double b) { return integrand(b, survey_of(denoiser, bends, b, fields.u, p)); }, least)
          : mesh.integrate([&](double b) { return integrand(b, survey_of(denoiser(b))); }, least);
  for (double& sum : sums) sum *= even ? 2 : 1;
  auto [error, v, w, slope2, pull, within2, entropy, cost, zero, complexity] = sums;

  for (const Bend& bend : bends) {
    const double jumps = bend.jump > 0 ? bend.jump * heard.density(bend.at) : 0;
    if (jumps == 0) continue;
    within2 = kInfinity;
    if (fields.u > 0) continue;  // the survey has them
    v += jumps;
    slope2 = kInfinity;
  }
  const bool faint = fields.m * fields.m * power < kLinearSnr * fields.s;
  const double gain = faint ? fields.m * (v + p * w) : std::max(near_gain + pull / power, 0.0);
  const double rest = std::max(error - power * (gain - near_gain) * (gain - near_gain), 0.0);
  if (rest < kLeastShare * error && std::abs(gain - near_gain) > kGainRounding * gain) {
    return factor_averages(teacher, penalty, fields, p, gain);
  }
  return {{power, gain, rest, v, w}, slope2, within2, entropy, cost, zero, complexity};
}

}  // namespace spinodal::student
