#include "theory/student/output.hpp"

#include <cmath>
#include <numbers>

#include "model/student/sign_loss.hpp"
#include "model/student/survey.hpp"

namespace spinodal::student {
namespace {

constexpr double kLeastBlur = 1e-100;

OutputAverages gaussian_averages(const Output& output, const Overlaps& z) {
  const double seen = output.observed;
  const double p = output.p;
  const double assumed = output.assumed_delta;
  const double residual = output.delta + z.error();
  const double response = z.v + p * z.w;
  const double h = 1 / (assumed + z.v);
  const double slope = 1 / (assumed + response);
  const double pull = p * z.w * h;
  const double entropy = -seen / 2 * (assumed > 0 ? std::log1p(z.v / assumed) : std::log(z.v));
  const double q_hat = seen * residual * slope * slope;
  const double w_hat = seen * z.w * slope * h;
  return {.m_hat = seen * slope,
          .q_hat = q_hat,
          .w_hat = w_hat,
          .chi_hat = seen * h,
          .slope2 = seen * slope * slope,
          .within2 = seen * h * h,
          .value = -(q_hat + w_hat) / (2 * h) + entropy / output.beta,
          .entropy = entropy,
          .complexity = (seen * (pull / (1 + pull) - std::log1p(pull)) - p * p * z.w * q_hat) / 2,
          .z_error = (1 - seen) * z.error() +
                     seen * slope * slope * (assumed * assumed * z.error() + response * response * output.delta)};
}

/// By symmetry y = +1, which omega has with the probability cdf(t).
OutputAverages sign_averages(const Output& output, const Overlaps& z, bool with_entropy) {
  const double p = output.p;
  const double q = z.q();
  const double width = std::sqrt(q);
  const double blur = std::sqrt(output.delta + z.rescaled_error() + kLeastBlur * z.power);
  const double steepness = z.m() / (q * blur);
  const SignLoss loss(output.assumed_delta, output.beta, z.v, with_entropy);
  const std::vector<Bend> bends = loss.bends();

  Mesh mesh(-kGaussianReach * width, kGaussianReach * width);
  for (const Bend& bend : bends) mesh.bell(bend.at, std::min(std::hypot(bend.width, std::sqrt(z.w)), width));
  if (steepness * width > 1) mesh.bell(0, 1 / steepness);
  mesh.bell(0, width);
  const double height = output.observed * std::exp(-kLogSqrtTwoPi) / width;
  const auto [m_hat, q_hat, w_hat, chi_hat, slope2, within2, value, entropy, complexity] = mesh.integrate<9>(
      [&](double omega) -> std::array<double, 9> {
        const Survey at = survey_of(loss, bends, omega, z.w, p);
        const double t = steepness * omega;
        const double density = height * std::exp(-omega * omega / (2 * q));
        const double mass = density * std::erfc(-t / std::numbers::sqrt2);
        const double g = at.mean.first;
        const double slope = at.mean.second + p * at.spread;
        return {2 * density * std::exp(-t * t / 2 - kLogSqrtTwoPi) * g / blur,
                mass * g * g,
                mass * at.spread,
                -mass * at.mean.second,
                mass * slope * slope,
                mass * at.second2,
                mass * at.mean.value,
                mass * at.mean.entropy,
                mass * at.complexity};
      },
      {0, 0, 0, 0, 0, kInfinity, kInfinity, kInfinity, kInfinity});
  const double response = z.v + p * z.w;
  const double missed = 1 - z.gain;
  const double gained = missed * z.power * m_hat + (z.rest - missed * z.m()) * (chi_hat - p * w_hat);
  const double z_error = z.error() - 2 * response * gained + response * response * q_hat;
  return {m_hat, q_hat, w_hat, chi_hat, slope2, within2, value, entropy, complexity, z_error};
}

}  // namespace

OutputAverages output_averages(const Output& output, const Overlaps& z, bool with_entropy) {
  return output.sign ? sign_averages(output, z, with_entropy) : gaussian_averages(output, z);
}

}  // namespace spinodal::student
