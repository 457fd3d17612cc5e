#include "theory/channel_table.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <tuple>

#include "numerics/memo.hpp"
#include "numerics/table.hpp"

namespace spinodal {
namespace {

/// The tables run over the depth log(1 + q / (shallow t)), where t is v plus the least noise. The averages are not
/// analytic at q = 0, and this scale spreads that end out, so that it takes the fewest quadratures.
constexpr double kShallow = 0.03;
constexpr double kDeepest = 92;  ///< beyond this they are straight
constexpr double kTolerance = 1e-11;

/// A table reaches this far past the largest q / t of its model, and at least to that q / t.
constexpr double kSpare = 1.01;
constexpr double kLeastOdds = 0.05;

/// Steps whose edges lie far out in the tail of z tell at least this share of what a sign does, where they would
/// otherwise underflow. That changes no error's digits at any size in range.
constexpr double kLeastShare = 1e-30;

/// Half of the variance 1 / J that a y with the Fisher information J adds to any noise, by Stam's inequality. With all
/// of it the shortfall could cancel. In units of q + v, and no more than that.
double blur_of(const Channel& channel) {
  const double widest = 1 + std::ranges::max(channel.noises(), {}, &Noise::variance).variance;
  return std::min(channel.activation().blur(widest) / 2, 1.0);
}

/// Steps that are nearly even have an m_hat of about m_hat(0) + c q, which bends at a q far under kShallow.
double shallow_of(const Channel& channel) {
  const Activation& activation = channel.activation();
  if (!activation.discrete() || activation.even()) return kShallow;
  if (activation.random()) return 1;
  const double at_zero = channel.risk(0, 1).m_hat + kLeastShare;
  return kShallow * std::min(at_zero / channel.risk(kShallow, 1 - kShallow).m_hat, 1.0);
}

}  // namespace

/// For q + v = 1, a least noise of 0, and q / v up to `most_odds`.
struct ChannelTable::Shape {
  Shape(Channel channel, double most_odds)
      : scaled(std::move(channel)),
        even(scaled.activation().even()),
        blur(blur_of(scaled)),
        shallow(shallow_of(scaled)),

        deepest(std::min(kDeepest + std::log(kShallow / shallow), std::log1p(std::min(most_odds, 1 / blur) / shallow))),
        ends(deepest < kDeepest),
        log_shortfall(
            [this](double depth) {
              const Split at = split(depth);
              const ChannelRisk exact = risk(depth);
              const double t = at.v + blur;
              const double factor = even ? at.q : 1;
              const double m_hat =
                  exact.m_hat + (scaled.activation().discrete() ? kLeastShare * factor / std::sqrt(t) : 0);
              return std::log((exact.z_error / at.v - blur * m_hat) / (t * m_hat) * factor);
            },
            0, deepest, kTolerance),
        psi([this](double depth) { return risk(depth).psi; }, 0, deepest, kTolerance) {}

  struct Split {
    double q;
    double v;
  };

  Split split(double depth) const {
    const double odds = shallow * std::expm1(depth);  // q / t
    return {odds * (1 + blur) / (1 + odds), (1 - odds * blur) / (1 + odds)};
  }

  double depth_of(double q, double t) const {
    if (!(t > 0)) return deepest;
    const double depth = std::log1p(std::min(q / (shallow * t), std::numeric_limits<double>::max()));
    return ends ? std::min(depth, deepest) : depth;
  }

  /// Both tables ask at the same depths, and one quadrature answers both.
  ChannelRisk risk(double depth) {
    return risks.get(depth, [&] { return scaled.risk(split(depth).q, split(depth).v); });
  }

  Channel scaled;
  bool even;  ///< then m_hat vanishes like q, and that factor is kept out of the table
  double blur;
  double shallow;
  double deepest;
  bool ends;  ///< whether only rounding can lead deeper
  Memo<double, ChannelRisk> risks;
  Table log_shortfall;
  Table psi;
};

ChannelTable::ChannelTable(const Channel& channel, double power)
    : channel_(channel),
      delta_(std::ranges::min(channel.noises(), {}, &Noise::variance).variance),
      observed_(channel.observed()) {
  if (channel.gaussian()) return;
  std::vector<Noise> noises;
  std::vector<double> key;
  for (const Noise& noise : channel.noises()) {
    noises.push_back({noise.share, (noise.variance - delta_) / (power + delta_)});
    key.insert(key.end(), {noises.back().share, noises.back().variance});
  }
  const Activation activation = channel.activation().for_input_times(1 / std::sqrt(power + delta_));
  // A table that depends on the scale serves one noise, and need not reach beyond it.
  const double most_odds = std::max(kSpare * power / (activation.discrete() ? delta_ : 0.0), kLeastOdds);
  key.push_back(most_odds);
  static Memo<std::tuple<std::string, std::vector<double>>, std::shared_ptr<const Shape>> shapes;
  shape_ = shapes.get({activation.name(), key},
                      [&] { return std::make_shared<Shape>(Channel(activation, noises, 1), most_odds); });
  delta_ += shape_->blur * (power + delta_);
}

double ChannelTable::shortfall(double q, double t) const {
  const double tabulated = std::exp(shape_->log_shortfall(shape_->depth_of(q, t)));
  return shape_->even ? tabulated * (1 + t / q) : tabulated;
}

double ChannelTable::z_error(double q, double v) const {
  if (v == 0) return 0;
  const double t = v + delta_;
  const double lost = gaussian() ? 0 : 1 / (1 + 1 / shortfall(q, t));
  return v / t * (delta_ + v * (1 - observed_ + observed_ * lost));
}

double ChannelTable::psi(double q, double v) const {
  const double t = v + delta_;
  if (gaussian()) return t > 0 ? observed_ * std::log1p(q / t) / 2 : 0;
  return observed_ * (shape_->psi(shape_->depth_of(q, t)) - shape_->psi(0));
}

}  // namespace spinodal
