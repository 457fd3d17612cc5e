// y = +1 with the probability sigma(a) = 1 / (1 + exp(-a)), where a = gain u + bias. Below, a ~ N(m, tau).

#include <algorithm>
#include <cmath>
#include <numbers>

#include "model/outputs/output.hpp"
#include "model/through_noises.hpp"

namespace spinodal {
namespace {

using std::numbers::pi;

/// The rules' errors are about exp(-kDigits).
constexpr double kDigits = 34;

/// Above this tau the trapezoidal rule would take more time than the mixture.
constexpr double kWide = 64;

/// The trapezoidal rule, whose error is set by the pole of sigma at a = i pi. The moments are those of the score
/// sigma(-a), which keep their digits as tau falls to 0.
Evidence narrow(double m, double tau) {
  const double root = std::sqrt(tau);
  const double strip = std::min(pi / root, std::sqrt(2 * kDigits));
  const double step = 2 * pi * strip / (kDigits + strip * strip / 2);
  const int nodes = static_cast<int>(std::sqrt(2 * kDigits + tau / 4) / step);
  const double middle = std::exp(-m);
  const double stride = std::exp(root * step);
  const double bend = std::exp(-step * step);
  double mass = 0;
  double first = 0;
  double second = 0;
  const auto add_node = [&](double weight, double odds_against) {
    const double chance = 1 / (1 + odds_against);
    const double score = odds_against * chance;
    mass += weight * chance;
    first += weight * chance * score;
    second += weight * chance * score * score;
  };
  add_node(1, middle);
  double weight = 1;
  double fall = std::sqrt(bend);
  double below = middle;
  double above = middle;
  for (int i = 0; i < nodes; ++i, fall *= bend) {
    weight *= fall;
    add_node(weight, below *= stride);
    add_node(weight, above /= stride);
  }
  const double g = first / mass;
  const double h = g * (1 + g) - 2 * second / mass;
  return {std::log(mass * step) - kLogSqrtTwoPi, g, h, tau * (1 - tau * h)};
}

/// sigma(a) is the chance that a plus a normal noise is positive, if the noise's variance w has the density
/// sum (-1)^(k+1) k^2 exp(-k^2 w / 2), as 4 times the square of a Kolmogorov variable does. These are the nodes of the
/// trapezoidal rule in log w.
std::vector<Noise> logistic_noises() {
  constexpr double kLeast = 0.1;
  constexpr double kStep = 0.27;
  constexpr int kNodes = 27;
  std::vector<Noise> noises;
  for (int i = 0; i < kNodes; ++i) {
    const double w = kLeast * std::exp(kStep * i);
    double density = 0;
    for (int k = 40; k > 0; --k) density += (k % 2 == 1 ? k : -k) * k * std::exp(-k * k * w / 2);
    noises.push_back({kStep * w * density, w});
  }
  return noises;
}

Evidence wide(double m, double tau) {
  static const Channel sign(Activation("sign"), logistic_noises(), 1);
  const Response at = sign.respond(1, m, tau);
  return {at.log_z, at.g, at.h, at.variance};
}

/// What y = +1 says about a.
Evidence positive(double m, double tau) {
  const auto direct = tau > kWide ? wide : narrow;
  if (m >= -tau / 2) return direct(m, tau);
  // sigma(a) = exp(a) sigma(-a) turns the far tail into the near one.
  const Evidence image = direct(-m - tau, tau);
  return {m + tau / 2 + image.log_z, 1 - image.g, image.h, image.variance};
}

class Logistic final : public DiscreteOutput {
 public:
  using DiscreteOutput::DiscreteOutput;

  double draw(double u, double chance) const override { return chance < logistic(argument(u)) ? 1 : -1; }
  bool reaches(double y) const override { return std::abs(y) == 1; }
  Evidence evidence(double y, double omega, double t) const override { return given(y, argument(omega), t); }
  double most_information(double /*t*/) const override { return gain() * gain() / 4; }

  Integrands averages(const std::vector<Noise>& noises, double q, double v) const override {
    std::vector<double> widths(noises.size());
    std::ranges::transform(noises, widths.begin(), [&](const Noise& noise) {
      return std::sqrt(v + noise.variance + pi * pi / 3 / (gain() * gain()));
    });
    return mean_over_omega({-definition().bias / gain()}, widths, q, definition().bias == 0,
                           [&](double origin, double offset) {
                             const double m = argument(origin) + gain() * offset;
                             Integrands sum{};
                             for (const double y : {-1, 1}) {
                               add(sum, weighted(through_noises(noises, v, [&](double t) { return given(y, m, t); })));
                             }
                             return sum;
                           });
  }

 private:
  double gain() const { return definition().gain; }
  double argument(double u) const { return gain() * u + definition().bias; }

  Evidence given(double y, double m, double t) const {
    if (!std::isfinite(m + t)) return {kNaN, kNaN, kNaN, kNaN};
    const double square = gain() * gain();
    const Evidence a = positive(y * m, square * t);
    return {a.log_z, y * gain() * a.g, square * a.h, a.variance / square};
  }
};

}  // namespace

std::shared_ptr<const DiscreteOutput> make_logistic(const ActivationParameters& definition) {
  return std::make_shared<const Logistic>(definition);
}

}  // namespace spinodal
