// The averages that state evolution needs of a channel. Each set of three is g^2, the variance of z, and log Z_out.

#include <algorithm>
#include <boost/math/special_functions/bessel.hpp>
#include <cmath>
#include <numbers>

#include "model/channel.hpp"
#include "model/folding.hpp"
#include "model/outputs/output.hpp"
#include "model/through_noises.hpp"
#include "numerics/gaussian.hpp"
#include "numerics/quadrature.hpp"

namespace spinodal {
namespace {

/// Standard deviations past which a Gaussian weight is below rounding.
constexpr double kReach = 9;

double widest(const std::vector<Noise>& noises, double v) {
  return std::sqrt(v + std::ranges::max(noises, {}, &Noise::variance).variance);
}

/// Panels for a variable that changes on the scale of each noise, measured in `unit`.
Panels noise_panels(double low, double high, const std::vector<Noise>& noises, double v, double unit) {
  Panels panels(low, high);
  for (const Noise& noise : noises) panels.around(0, std::sqrt(v + noise.variance) / unit);
  return panels;
}

/// The mean over omega ~ N(0, q) of an even function.
Integrands over_omega(const std::vector<Noise>& noises, double q, double v,
                      const std::function<Integrands(double)>& f) {
  if (q == 0) return f(0);
  const double root = std::sqrt(q);
  return noise_panels(0, kReach, noises, v, root).integrate([&](double w) {
    return scaled(f(root * w), 2 * std::exp(-w * w / 2 - kLogSqrtTwoPi));
  });
}

/// u is seen. Only u - omega matters.
Integrands value_seen(const std::vector<Noise>& noises, double v) {
  if (noises.size() == 1) {
    const double t = v + noises.front().variance;
    return {1 / t, v / t * noises.front().variance, log_normal(0, t) - 0.5};
  }
  const Channel linear(Activation("linear"), noises, 1);
  return noise_panels(0, kReach * widest(noises, v), noises, v, 1).integrate([&](double miss) {
    return scaled(weighted(linear.respond(miss, 0, v)), 2);
  });
}

/// Only the sign of u is seen.
Integrands sign_seen(const std::vector<Noise>& noises, double q, double v) {
  const Channel sign(Activation("sign"), noises, 1);
  return over_omega(noises, q, v, [&](double omega) -> Integrands {
    const Integrands up = weighted(sign.respond(1, omega, v));
    const Integrands down = weighted(sign.respond(-1, omega, v));
    return {up[0] + down[0], up[1] + down[1], up[2] + down[2]};
  });
}

/// |u| is seen, with one noise. Everything depends on the field k = u omega / t, whose density is
/// sqrt(t / q) exp(k) K0(c |k|) / pi with c^2 = 1 + t / q. Given k, u^2 / t averages c |k| K1 / K0, and
/// omega^2 / t averages 1 / c^2 of that.
Integrands size_seen(double delta, double q, double v) {
  using InDouble = boost::math::policies::policy<boost::math::policies::promote_double<false>>;
  const double t = v + delta;
  const double entropy = log_normal(0, t) - 0.5;
  if (q == 0) return {0, v, entropy + std::numbers::ln2};
  const double c = std::sqrt(1 + t / q);
  const bool weak = q < t;  // then t m_hat is small and needs its own integral, which converges fast
  const auto at = [&](double log_ck) -> Integrands {
    const double ck = std::exp(log_ck);
    const double k = ck / c;
    const double weight = std::sqrt(t / q) * k / std::numbers::pi;
    const double mass = weight * boost::math::cyl_bessel_k(0, ck, InDouble());
    const double u2 = weight * ck * boost::math::cyl_bessel_k(1, ck, InDouble());
    const double both = 2 * std::cosh(k);
    const double tanh = std::tanh(k);
    return {weak ? both * (u2 * (tanh * tanh + 1 / (c * c)) - 2 * k * tanh * mass) : 0, 4 * u2 / both,
            mass * (both * std::log1p(std::exp(-2 * k)) + 2 * k * std::exp(-k))};
  };
  const Integrands sum = Panels(-36, 5).around(1, 1).integrate(at);
  return {(weak ? sum[0] : 1 - sum[1]) / t, v / t * (delta + v * sum[1]), entropy + sum[2]};
}

/// |u| is seen, with several noises.
Integrands size_seen(const std::vector<Noise>& noises, double q, double v) {
  const Folding folding = fold(noises, q, v);
  const Integrands unfolded = value_seen(noises, v);
  return {folding.m_hat, unfolded[1] + v * v * folding.g_variance, unfolded[2] + folding.psi_rise};
}

Integrands when_seen(const Channel& channel, double q, double v) {
  const auto& noises = channel.noises();
  if (const DiscreteOutput* output = channel.activation().discrete()) return output->averages(noises, q, v);
  if (channel.activation().even()) {
    return noises.size() == 1 ? size_seen(noises.front().variance, q, v) : size_seen(noises, q, v);
  }
  // u is symmetric, so each half-line gives half of what its kind of piece would give on both.
  const double sloped = channel.activation().information_dimension();
  const Integrands values = sloped > 0 ? scaled(value_seen(noises, v), sloped) : Integrands{};
  const Integrands signs = sloped < 1 ? scaled(sign_seen(noises, q, v), 1 - sloped) : Integrands{};
  return {values[0] + signs[0], values[1] + signs[1], values[2] + signs[2]};
}

}  // namespace

ChannelRisk Channel::risk(double q, double v) const {
  const Integrands seen = scaled(when_seen(*this, q, v), observed_);
  return {.m_hat = seen[0], .z_error = seen[1] + (1 - observed_) * v, .psi = seen[2]};
}

}  // namespace spinodal
