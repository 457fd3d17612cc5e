#include "learn/amp/pace.hpp"

#include <algorithm>
#include <cmath>

namespace spinodal::amp {
namespace {

constexpr double kLeastDamping = 0.02;

/// A step has diverged if it moves Z by this many times its power.
constexpr double kBlownUp = 1e6;

/// Residuals this many times larger than the variances say, and growing, are the start of an instability.
constexpr double kOverconfident = 2;
constexpr double kQuickBackOff = 0.85;
constexpr double kRecovery = 1.002;

/// A window lasts as long as this many undamped steps. One that brings neither the change nor V down to these shares
/// of the window before has stalled.
constexpr double kWindowTime = 15;
constexpr double kChangeProgress = 0.8;
constexpr double kVarianceProgress = 0.98;
constexpr double kStalledBackOff = 0.7;

/// With few rows, some samples have no stable fixed point and circle for ever. The estimate is at rest all the same if
/// the mean of h drifts by less than sqrt(tolerance), and its motion is less than this many times that.
constexpr double kCirclingAllowance = 10;

}  // namespace

Pace::Pace(double damping, double tolerance, double power, double first)
    : automatic_(damping == 0),
      damping_(automatic_ ? first : damping),
      ceiling_(damping_),
      tolerance_(tolerance),
      power_(power) {}

void Pace::back_off(double factor) {
  if (automatic_) damping_ = std::max(damping_ * factor, kLeastDamping);
}

bool Pace::blown_up(const Movement& moved) const {
  return !(moved.change + moved.variance < kBlownUp * power_) || !std::isfinite(moved.g2);
}

bool Pace::steady(const Movement& moved) {
  if (blown_up(moved)) return false;
  const bool growing = last_ && moved.change > last_->change && moved.g2 * last_->h > last_->g2 * moved.h;
  if (growing && moved.g2 > kOverconfident * moved.h) {
    back_off(kQuickBackOff);
  } else {
    damping_ = std::min(damping_ * kRecovery, ceiling_);
  }
  last_ = moved;
  return true;
}

std::optional<Outcome> Pace::judge(const Movement& moved) {
  // A step measures the change of the step before, so the first has none to report.
  const std::optional<Movement> before = last_;
  if (!steady(moved)) return Outcome::diverged;
  if (!before) return std::nullopt;
  // The means are also still while V climbs away from an unstable fixed point, and while they fade to 0.
  const bool climbing = moved.variance > (1 + std::sqrt(tolerance_)) * before->variance;
  if (tolerance_ > 0 && !climbing && moved.change <= tolerance_ * std::min(moved.variance, moved.signal)) {
    return Outcome::converged;
  }

  const double share = 1.0 / ++open_.steps;
  open_.change += share * (moved.change - open_.change);
  open_.variance += share * (moved.variance - open_.variance);
  open_.h += share * (moved.h - open_.h);
  if (open_.steps * damping_ < kWindowTime) return std::nullopt;
  const bool at_rest = closes_at_rest(open_);
  closed_ = open_;
  open_ = {};
  return at_rest ? std::optional(Outcome::converged) : std::nullopt;
}

bool Pace::closes_at_rest(const Window& window) {
  if (!closed_) return false;
  if (window.change < kChangeProgress * closed_->change) return false;
  if (window.variance < kVarianceProgress * closed_->variance) return false;
  const double allowed = std::sqrt(tolerance_);
  if (window.change > kCirclingAllowance * allowed * window.variance) {
    back_off(kStalledBackOff);
    ceiling_ = damping_;
    return false;
  }
  // Where noise outweighs V, h hardly feels a change of V.
  const double sensitivity = std::min(1.0, window.variance * window.h);
  return std::abs(window.h - closed_->h) < allowed * sensitivity * window.h;
}

bool Pace::retreat() {
  if (!automatic_ || ceiling_ <= kLeastDamping) return false;
  ceiling_ = damping_ = std::max(ceiling_ / 2, kLeastDamping);
  reset();
  return true;
}

void Pace::reset() {
  last_.reset();
  open_ = {};
  closed_.reset();
}

}  // namespace spinodal::amp
