#include "model/hidden.hpp"

#include <algorithm>
#include <cmath>

#include "numerics/gaussian.hpp"

namespace spinodal {
namespace {

/// The two messages, and the posterior on each half-line. Its `log_fit` holds log Z itself unless `sharp`.
struct Messages {
  double omega, t, a, b;
  bool sharp;

  /// The log of the outer message at one value of u.
  double heard(double u) const { return sharp ? -(b - a * u) * (b - a * u) / (2 * a) : u * (b - a * u / 2); }

  HiddenPosterior flat(double level, double side) const {
    const double root = std::sqrt(t);
    const PositivePart part = positive_part(side * omega / root);
    return {level, 0, side * part.shift / root, part.shift * part.mean / t, part.log_mass + heard(level)};
  }

  /// For u = slope w on the whole line.
  HiddenPosterior line(double slope) const {
    const double gain = 1 + a * t;
    const double miss = slope * b - a * omega;
    const double fit = sharp ? -miss * miss / a : t * b * b + omega * (slope * b + miss);
    return {(slope * omega + t * b) / gain, t / gain, miss / gain, a / gain, (fit / gain - std::log1p(a * t)) / 2};
  }

  HiddenPosterior sloped(double slope, double side) const {
    const HiddenPosterior uncut = line(slope);
    const double width = std::sqrt(uncut.variance);
    const double depth = side * slope * uncut.mean / width;
    const PositivePart part = positive_part(depth);
    const double w = side * width * part.mean;
    const double at_zero = heard(0) - (omega * omega / t + std::log1p(a * t)) / 2;
    return {.mean = slope * w,
            .variance = uncut.variance * part.variance,
            .g = depth > 0 ? uncut.g + side * width * part.shift / t : (w - omega) / t,
            .h = uncut.h + part.shift * part.mean * uncut.variance / (t * t),
            .log_fit = depth > 0 ? uncut.log_fit + part.log_mass : at_zero + part.log_scaled_mass};
  }

  HiddenPosterior on(const Piece& piece, double side) const {
    return piece.slope == 0 ? flat(piece.level, side) : sloped(piece.slope, side);
  }
};

HiddenPosterior either(const HiddenPosterior& first, const HiddenPosterior& second) {
  const Split split = split_by(first.log_fit, second.log_fit);
  const double du = first.mean - second.mean;
  const double dg = first.g - second.g;
  return {.mean = split.mean(first.mean, second.mean),
          .variance = split.mean(first.variance, second.variance) + split.first * split.second * du * du,
          .g = split.mean(first.g, second.g),
          .h = split.mean(first.h, second.h) - split.first * split.second * dg * dg,
          .log_fit = split.log_total};
}

}  // namespace

HiddenPosterior hidden_posterior(const Activation& activation, double omega, double t, double a, double b) {
  const Messages messages{omega, t, a, b, a * t > 1};
  HiddenPosterior posterior = activation.linear()
                                  ? messages.line(1)
                                  : either(messages.on(activation.below(), -1), messages.on(activation.above(), 1));
  if (!messages.sharp) posterior.log_fit -= b * b / (2 * a);
  return posterior;
}

}  // namespace spinodal
