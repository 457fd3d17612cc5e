#pragma once

#include <memory>

#include "model/channel.hpp"

namespace spinodal {

/// A channel's m_hat, E_Z and Psi (docs/models.md, "Equations") for q + v = `power`, in tens of nanoseconds. Gaussian
/// noise needs no table. Any other channel is scaled so that the power plus the least noise is 1; with one noise and
/// two pieces, a single table then serves every model.
class ChannelTable {
 public:
  ChannelTable(const Channel& channel, double power);

  const Channel& channel() const { return channel_; }
  bool gaussian() const { return !shape_; }

  /// m_hat is at most that of a Gaussian noise of this variance. It counts some of what a random activation blurs.
  double least_noise() const { return delta_; }

  /// Infinite if v and the least noise are both 0.
  double m_hat(double q, double v) const {
    const double t = v + delta_;
    return gaussian() || t == 0 ? observed_ / t : observed_ / (t * (1 + shortfall(q, t)));
  }

  double z_error(double q, double v) const;

  /// Psi(q) - Psi(0). Where that is infinite, for v = 0 without noise, it is some finite constant instead.
  double psi(double q, double v) const;

 private:
  struct Shape;

  /// How much less a seen entry tells than one with the least noise and no activation: 1 / (t m_hat) - 1.
  double shortfall(double q, double t) const;

  Channel channel_;
  double delta_;
  double observed_;
  std::shared_ptr<const Shape> shape_;
};

}  // namespace spinodal
