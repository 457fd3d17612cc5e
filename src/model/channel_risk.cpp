// The averages that state evolution needs of a channel. Each set of three is g^2, the variance of z, and log Z_out.

#include <algorithm>
#include <boost/math/special_functions/bessel.hpp>
#include <cmath>
#include <numbers>

#include "model/channel.hpp"
#include "model/gaussian.hpp"
#include "model/quadrature.hpp"

namespace spinodal {
namespace {

/// Standard deviations past which a Gaussian weight is below rounding.
constexpr double kReach = 9;

/// The nested rules estimate their errors so warily that this gives about 1e-10.
constexpr double kNestedTolerance = 1e-6;

double narrowest(const std::vector<Noise>& noises, double v) {
  return std::sqrt(v + std::ranges::min(noises, {}, &Noise::variance).variance);
}

double widest(const std::vector<Noise>& noises, double v) {
  return std::sqrt(v + std::ranges::max(noises, {}, &Noise::variance).variance);
}

Integrands scaled(Integrands values, double weight) {
  for (double& value : values) value *= weight;
  return values;
}

/// The three, times the likelihood of y.
Integrands weighted(const Response& at) {
  const double likelihood = std::exp(at.log_z);
  return likelihood > 0 ? scaled({at.g * at.g, at.variance, at.log_z}, likelihood) : Integrands{};
}

/// Twice the integral over omega > 0 of f times N(omega; 0, q), for an f that changes on the given scale.
Integrands over_omega(double q, double scale, double tolerance, const std::function<Integrands(double)>& f) {
  if (q == 0) return f(0);
  const double root = std::sqrt(q);
  return Panels(0, kReach)
      .around(0, 1.5 * std::min(1.0, scale / root))
      .integrate([&](double w) { return scaled(f(root * w), 2 * std::exp(log_normal(w, 1))); }, tolerance);
}

/// u is seen. Only u - omega matters.
Integrands value_seen(const std::vector<Noise>& noises, double v) {
  if (noises.size() == 1) {
    const double t = v + noises.front().variance;
    return {1 / t, v / t * noises.front().variance, log_normal(0, t) - 0.5};
  }
  const Channel linear(Activation("linear"), noises, 1);
  return Panels(0, kReach * widest(noises, v)).around(0, narrowest(noises, v)).integrate([&](double miss) {
    return scaled(weighted(linear.respond(miss, 0, v)), 2);
  });
}

/// Only the sign of u is seen.
Integrands sign_seen(const std::vector<Noise>& noises, double q, double v) {
  const Channel sign(Activation("sign"), noises, 1);
  return over_omega(q, narrowest(noises, v), 1e-9, [&](double omega) -> Integrands {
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
Integrands size_seen(const Channel& channel, double q, double v) {
  const double narrow = narrowest(channel.noises(), v);
  const double reach = kReach * widest(channel.noises(), v);
  return over_omega(q, narrow, kNestedTolerance, [&](double omega) {
    return Panels(std::max(0.0, omega - reach), omega + reach)
        .around(omega, 3 * narrow)
        .integrate([&](double y) { return weighted(channel.respond(y, omega, v)); }, kNestedTolerance);
  });
}

Integrands when_seen(const Channel& channel, double q, double v) {
  const auto& noises = channel.noises();
  if (channel.activation().even()) {
    return noises.size() == 1 ? size_seen(noises.front().variance, q, v) : size_seen(channel, q, v);
  }
  // u is symmetric, so each half-line gives half of what its kind of piece would give on both.
  const double sloped = channel.activation().real_share();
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
