#include "model/student/sign_loss.hpp"

#include <algorithm>
#include <cmath>

#include "numerics/gaussian.hpp"
#include "numerics/mesh.hpp"
#include "spinodal/parameters.hpp"

namespace spinodal {
namespace {

constexpr int kMostNewtonSteps = 200;

/// A V h under this is not resolved any further.
constexpr double kFaintCurvature = 1e-9;

/// (1/beta) log cdf(x / width).
Potential log_cdf(double x, double width, double beta) {
  const PositivePart part = positive_part(x / width);
  return {part.log_mass / beta, part.shift / (beta * width), -part.shift * part.mean / (beta * width * width)};
}

/// The maximum of f(z) - (z - centre)^2 / (2 variance). The slope of f is convex, so Newton's method cannot overshoot.
template <class Function>
double proximal_point(const Function& f, double centre, double variance, double scale) {
  double z = centre;
  for (int i = 0; i < kMostNewtonSteps; ++i) {
    const Potential at = f(z);
    const double step = (centre - z + variance * at.first) / (1 - variance * at.second);
    z += step;
    if (!(std::abs(step) > 1e-9 * scale + 1e-14 * std::abs(z))) break;
  }
  return z;
}

}  // namespace

SignLoss::SignLoss(double delta, double beta, double v, bool with_entropy)
    : delta_(delta), beta_(beta), v_(v), with_entropy_(with_entropy) {}

bool SignLoss::slow(double delta, double beta) { return delta > 0 && beta != 1 && std::isfinite(beta); }

/// Less the loss.
Potential SignLoss::loss(double z) const { return log_cdf(z, std::sqrt(delta_), 1); }

Potential SignLoss::ground_state(double omega) const {
  if (delta_ == 0) return omega < 0 ? Potential{-omega * omega / (2 * v_), -omega / v_, -1 / v_} : Potential{};
  const Potential at = loss(proximal_point([this](double z) { return loss(z); }, omega, v_, std::sqrt(delta_)));
  return {at.value - v_ * at.first * at.first / 2, at.first, at.second / (1 - v_ * at.second),
          -0.5 * std::log1p(-v_ * at.second)};
}

/// Around the mode: g is the mean slope of the log-likelihood, and -h its covariance with z over z's prior variance.
Potential SignLoss::integrated(double omega) const {
  const double mode = proximal_point([this](double z) { return loss(z); }, omega, v_, std::sqrt(delta_));
  const Potential top = loss(mode);
  const double variance = v_ / beta_;
  const double width = std::sqrt(variance);
  Mesh mesh(-kGaussianReach * width, kGaussianReach * width);
  mesh.bell(0, width / std::sqrt(1 - v_ * top.second)).bell(0, width);
  mesh.bell(-mode, std::sqrt(delta_ / std::min(beta_, 1.0))).bell(-mode, std::sqrt(delta_));
  const auto [mass, moved, slope, product, fit] = mesh.integrate<5>(
      [&](double u) -> std::array<double, 5> {
        const Potential at = loss(mode + u);
        const double gain = at.value - top.value;
        const double weight = std::exp(beta_ * (gain - u * top.first) - u * u / (2 * variance));
        return {weight, weight * u, weight * at.first, weight * u * (at.first - top.first), weight * gain};
      },
      {0, kInfinity, 0, kFaintCurvature * width * variance / v_, kInfinity});
  const double g = slope / mass;
  const double second = (product / mass - moved / mass * (g - top.first)) / variance;
  const double spread = std::log(mass / width) - kLogSqrtTwoPi;
  return {top.value - v_ * top.first * top.first / 2 + spread / beta_, g, second,
          spread + beta_ * (v_ * (g * g - top.first * top.first) / 2 - fit / mass) + v_ * second / 2};
}

Potential SignLoss::operator()(double omega) const {
  if (std::isinf(beta_)) return ground_state(omega);
  if (slow(delta_, beta_)) return integrated(omega);
  Potential at = log_cdf(omega, std::sqrt((delta_ + v_) / beta_), beta_);
  if (!with_entropy_) return at;
  at.entropy =
      delta_ > 0 ? integrated(omega).entropy : beta_ * (at.value + v_ * at.first * at.first / 2) + v_ * at.second / 2;
  return at;
}

std::vector<Bend> SignLoss::bends() const { return {{0, std::sqrt(delta_ + v_ / beta_)}}; }

std::vector<Peak> SignLoss::peaks(double omega, double variance, double p) const {
  const double width = std::sqrt(variance);
  const double mode = proximal_point(*this, omega, p * variance, width);
  return {{mode, width / std::sqrt(1 - p * variance * (*this)(mode).second)}, {mode, width}};
}

}  // namespace spinodal
