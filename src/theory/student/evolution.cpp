#include "theory/student/evolution.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

namespace spinodal::student {
namespace {

/// A step adds this to a gain and to a rest that would vanish, as if from faint side information, so that the state of
/// no information lies at finite coordinates. It fades past kSeedReach.
constexpr double kSeed = 1e-12;
constexpr double kSeedReach = 1e-10;

constexpr double kLeastRest = 1e-22;  ///< over gain^2 Q
constexpr double kLeastOffset = 1e-14;
constexpr double kLeastSpread = 1e-7;  ///< p w under this share of the variance that the output sees is 0
constexpr double kRunaway = 1e18;      ///< times the second moment
constexpr double kLeastUnit = 1e-5;
constexpr double kSmallShare = 1e-2;  ///< of the noise, under which a factor of an unknown product hardly matters
constexpr double kLeastZeros = 1e-12;

void seed(Overlaps& factor) {
  factor.rest += kSeed * factor.power / (1 + factor.q() / (kSeedReach * factor.power));
  factor.gain += kSeed / (1 + factor.gain / kSeedReach);
}

}  // namespace

Evolution::Evolution(Equations equations)
    : equations_(std::move(equations)),
      origin_(equations_.blind_start()),
      known_(equations_.student().knows_matrix()),
      error_only_(known_ && !equations_.output().sign),
      learns_rho_(equations_.student().learns_rho && origin_.beliefs.rho < 1) {
  const Output& output = equations_.output();
  const double power = origin_.x.power * origin_.f.power;
  const double rest = (known_ ? 1 : kSmallShare) * std::min(output.delta / power, 1.0) + kLeastOffset;
  const double assumed = equations_.student().learns_delta ? kSeed * power : output.assumed_delta;
  const double v = kLeastOffset * power + (known_ ? assumed : kSmallShare * std::min(assumed, power));
  x_offsets_ = {rest, v / (known_ ? origin_.f.q() : origin_.f.power)};
  f_offsets_ = {rest, v / origin_.x.power};
}

void Evolution::encode(const Overlaps& factor, const Offsets& offsets, Point& y) const {
  if (error_only_) {
    const Overlaps z = product(factor, origin_.f, 1);
    y.push_back(std::log(z.error() + offsets.rest * z.power));
    y.push_back(std::log(factor.v + offsets.v));
  } else {
    y.push_back(std::log(factor.rest / (factor.gain * factor.m()) + offsets.rest));
    y.push_back(std::log(factor.m() / factor.q()));
    y.push_back(std::log((factor.v + offsets.v) / (factor.rescaled_error() + offsets.rest * factor.power)));
  }
  if (equations_.p() > 0) y.push_back(std::log(factor.w + kSeed * (factor.v + offsets.v) / equations_.p()));
}

/// Returns the end of what it has read.
const double* Evolution::decode(const double* y, const Offsets& offsets, Overlaps& factor) const {
  double unit_of_v = 1;
  if (error_only_) {
    // Any X with the right D will do, though its rest be negative.
    const Overlaps& f = origin_.f;
    const double error = std::max(std::exp(*y++) - offsets.rest * factor.power * f.power, kLeastRest * factor.power);
    factor.gain = 1 / f.gain;
    factor.rest = (error - factor.gain * factor.m() * f.rest) / f.q();
  } else {
    const double blur = std::max(std::exp(*y++) - offsets.rest, kLeastRest);
    factor.gain = std::exp(-*y++) / (1 + blur);
    factor.rest = blur * factor.gain * factor.m();
    unit_of_v = factor.rescaled_error() + offsets.rest * factor.power;
  }
  factor.v = std::max(unit_of_v * std::exp(*y++) - offsets.v, kLeastRest * offsets.v);
  if (equations_.p() > 0) factor.w = std::exp(*y++);
  return y;
}

Point Evolution::encode(const State& state) const {
  const Student& student = equations_.student();
  const Beliefs& beliefs = state.beliefs;
  Point y;
  encode(state.x, x_offsets_, y);
  if (!known_) encode(state.f, f_offsets_, y);
  if (learns_rho_) y.push_back(std::log(beliefs.rho / (1 - beliefs.rho + kLeastZeros)));
  if (student.learns_delta) y.push_back(std::log(beliefs.delta));
  if (student.learns_x_variance) y.push_back(std::log(beliefs.x_variance));
  return y;
}

State Evolution::decode(const Point& y) const {
  const Student& student = equations_.student();
  State state = origin_;
  const double* next = decode(y.data(), x_offsets_, state.x);
  if (!known_) next = decode(next, f_offsets_, state.f);
  if (learns_rho_) state.beliefs.rho = std::min((1 + kLeastZeros) / (1 + std::exp(-*next++)), 1.0);
  if (student.learns_delta) state.beliefs.delta = std::exp(*next++);
  if (student.learns_x_variance) state.beliefs.x_variance = std::exp(*next);
  return state;
}

Evolution::Limit Evolution::limit(const State& state) const {
  const Output& output = equations_.output();
  const Overlaps z = product(state.x, state.f, output.beta);
  const double assumed = state.beliefs.delta;
  const double error = output.sign ? z.rescaled_error() : z.error();
  const bool noiseless = output.delta == 0 && (assumed == 0 || equations_.student().learns_delta);
  if (noiseless && error < kExactError * z.power) return Limit::exact;
  if (z.v + z.w + z.rest > kRunaway * z.power) return Limit::runaway;
  const double variance = assumed + z.v + equations_.least_response();
  return equations_.p() > 0 && equations_.p() * z.w < kLeastSpread * variance && z.w < kLeastSpread * (z.q() + z.power)
             ? Limit::symmetric
             : Limit::none;
}

Point Evolution::drift(const Point& y) const {
  State next = equations_.step(decode(y));
  seed(next.x);
  seed(next.f);
  Point moved = encode(next);
  for (std::size_t k = 0; k < y.size(); ++k) moved[k] -= y[k];
  return moved;
}

/// m, q and v move along a straight line.
Point Evolution::partway(const Point& y, const Point& next, double share) const {
  State state = decode(y);
  const State end = decode(next);
  for (const auto factor : {&State::x, &State::f}) {
    Overlaps& from = state.*factor;
    const Overlaps& to = end.*factor;
    const double apart = to.gain - from.gain;
    from.rest = std::lerp(from.rest, to.rest, share) + share * (1 - share) * apart * apart * from.power;
    from.gain = std::lerp(from.gain, to.gain, share);
    from.v = std::lerp(from.v, to.v, share);
  }
  for (const auto belief : {&Beliefs::rho, &Beliefs::delta, &Beliefs::x_variance}) {
    state.beliefs.*belief = std::lerp(state.beliefs.*belief, end.beliefs.*belief, share);
  }
  return encode(state);
}

/// With F unknown, Z feels the product of the gains on the scale of the root of its error, and is blind to a factor
/// that X hands to F.
std::vector<Point> Evolution::directions(const Point& y) const {
  std::vector<Point> directions(y.size(), Point(y.size()));
  for (std::size_t k = 0; k < y.size(); ++k) directions[k][k] = 1;
  if (known_) return directions;
  const Output& output = equations_.output();
  const State state = decode(y);
  const Overlaps z = product(state.x, state.f, output.beta);
  const double unit = output.sign ? 1 : std::clamp(std::sqrt((output.delta + z.error()) / z.power), kLeastUnit, 1.0);
  Point& both_gains = directions[1];
  Point& scale = directions[4];
  std::ranges::copy(std::array{0.0, unit, 0.0, 0.0, unit, 0.0}, both_gains.begin());
  std::ranges::copy(std::array{0.0, -0.5, 1.0, 0.0, 0.5, -1.0}, scale.begin());
  if (equations_.student().learns_x_variance) scale.back() = 1;
  return directions;
}

}  // namespace spinodal::student
