#include "theory/channel_table.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <tuple>

#include "numerics/memo.hpp"
#include "numerics/table.hpp"

namespace spinodal {
namespace {

/// The tables run over the depth log(1 + q / (kShallow t)), where t is v plus the least noise. The averages are not
/// analytic at q = 0, and this scale spreads that end out, so that it takes the fewest quadratures.
constexpr double kShallow = 0.03;
constexpr double kDeepest = 92;  ///< beyond this they are straight
constexpr double kTolerance = 1e-11;

double depth_of(double q, double t) {
  return t > 0 ? std::log1p(std::min(q / (kShallow * t), std::numeric_limits<double>::max())) : kDeepest;
}

/// q / t.
double odds_at(double depth) { return kShallow * std::expm1(depth); }

}  // namespace

struct ChannelTable::Shape {
  explicit Shape(Channel channel)
      : scaled(std::move(channel)),
        even(scaled.activation().even()),
        log_shortfall(
            [this](double depth) {
              const double v = 1 / (1 + odds_at(depth));
              const ChannelRisk at = risk(depth);
              return std::log(at.z_error / v / (v * at.m_hat) * (even ? odds_at(depth) * v : 1));
            },
            0, kDeepest, kTolerance),
        psi([this](double depth) { return risk(depth).psi; }, 0, kDeepest, kTolerance) {}

  /// Both tables ask at the same depths, and one quadrature answers both.
  ChannelRisk risk(double depth) {
    const double odds = odds_at(depth);
    return risks.get(depth, [&] { return scaled.risk(odds / (1 + odds), 1 / (1 + odds)); });
  }

  Channel scaled;
  bool even;  ///< then m_hat vanishes like q, and that factor is kept out of the table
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
  static Memo<std::tuple<std::string, std::vector<double>>, std::shared_ptr<const Shape>> shapes;
  shape_ = shapes.get({channel.activation().name(), key},
                      [&] { return std::make_shared<Shape>(Channel(channel.activation(), noises, 1)); });
}

double ChannelTable::shortfall(double q, double t) const {
  const double tabulated = std::exp(shape_->log_shortfall(depth_of(q, t)));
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
  return observed_ * (shape_->psi(depth_of(q, t)) - shape_->psi(0));
}

}  // namespace spinodal
