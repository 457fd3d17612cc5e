#include "theory/channel_table.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "theory/memo.hpp"
#include "theory/table.hpp"

namespace spinodal {
namespace {

/// The tables run over the depth log(1 + q / t), where t is v plus the least noise, and are straight beyond this.
constexpr double kDeepest = 88;
constexpr double kTolerance = 1e-11;

}  // namespace

struct ChannelTable::Shape {
  explicit Shape(const Channel& scaled)
      : even(scaled.activation().even()),
        log_shortfall(
            [scaled, this](double depth) {
              const double q = -std::expm1(-depth);
              const double v = std::exp(-depth);
              const ChannelRisk risk = scaled.risk(q, v);
              return std::log(risk.z_error / v / (v * risk.m_hat) * (even ? q : 1));
            },
            0, kDeepest, kTolerance),
        psi([scaled](double depth) { return scaled.psi(-std::expm1(-depth), std::exp(-depth)); }, 0, kDeepest,
            kTolerance) {}

  bool even;  ///< then m_hat vanishes like q, and that factor is kept out of the table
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
                      [&] { return std::make_shared<const Shape>(Channel(channel.activation(), noises, 1)); });
}

double ChannelTable::shortfall(double q, double t) const {
  const double tabulated = std::exp(shape_->log_shortfall(std::log1p(q / t)));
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
  const double depth = t > 0 ? std::log1p(q / t) : kDeepest;
  return observed_ * (gaussian() ? depth / 2 : shape_->psi(depth) - shape_->psi(0));
}

}  // namespace spinodal
