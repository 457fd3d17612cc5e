#include "model/student/penalty.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "numerics/gaussian.hpp"
#include "spinodal/parameters.hpp"

namespace spinodal {
namespace {

using Support = Well::Support;

/// A well whose log weight lies this far under another's does not count.
constexpr double kUnfelt = 45;

/// Under this |a| / rate^2, the tilt of an exponential is a short continued fraction.
constexpr double kSlightCurvature = 1.0 / 400;
constexpr int kFractionDepth = 16;

}  // namespace

Penalty elastic_penalty(double l0, double l1, double l2, double beta) {
  Penalty penalty{.beta = beta};
  if (!std::isnan(l0)) penalty.wells.emplace_back();
  const double cost = std::isnan(l0) ? 0 : l0;
  if (l1 == 0) {
    penalty.wells.push_back({Support::line, 0, cost, 0, l2});
  } else {
    penalty.wells.push_back({Support::above, 0, cost, l1, l2});
    penalty.wells.push_back({Support::below, 0, cost, -l1, l2});
  }
  return penalty;
}

Penalty prior_penalty(const Prior& prior, double variance, double beta) {
  const double scale = std::sqrt(variance);
  const double density = prior.density();
  if (prior.parts().empty()) {  // of the laws that are no mixture, only Laplace's has mean zero
    const double rate = std::numbers::sqrt2 / scale;
    return elastic_penalty(density < 1 ? std::log(2 * (1 - density) / (density * rate)) : kNaN, rate, 0, beta);
  }
  Penalty penalty{.beta = beta, .even = prior.law().symmetric()};
  double zeros = 0;
  double cheapest = kInfinity;
  for (const Part& part : prior.parts()) {
    const double mean = scale * part.mean;
    const double spread = variance * part.variance;
    if (mean == 0 && spread == 0) {
      zeros += part.weight;
      continue;
    }
    const double cost = (spread > 0 ? kLogSqrtTwoPi + 0.5 * std::log(spread) : 0) - std::log(part.weight);
    cheapest = std::min(cheapest, cost);
    penalty.wells.push_back(spread > 0
                                ? Well{Support::line, 0, cost + mean * mean / (2 * spread), -mean / spread, 1 / spread}
                                : Well{Support::point, mean, cost});
  }
  for (Well& well : penalty.wells) well.cost -= zeros > 0 ? -std::log(zeros) : cheapest;
  if (zeros > 0) penalty.wells.emplace(penalty.wells.begin());
  std::ranges::stable_sort(penalty.wells, {}, &Well::support);
  return penalty;
}

Penalty spherical_penalty(double variance, double beta) {
  return {.wells = {{Support::line}}, .beta = beta, .sphere = variance};
}

Denoiser::Denoiser(const Penalty& penalty, double a) : beta_(penalty.beta), temperature_(1 / penalty.beta) {
  wells_.reserve(penalty.wells.size());
  for (const Well& well : penalty.wells) wells_.push_back({well});
  set_precision(a);
}

void Denoiser::set_precision(double a) {
  for (Tuned& well : wells_) {
    if (well.support == Support::point) {
      well.height = -well.cost - a * well.at * well.at / 2;
      continue;
    }
    well.a = a + well.quadratic;
    well.compliance = well.a > 0 ? 1 / well.a : kNaN;
    well.log_width = temperature_ > 0 ? kLogSqrtTwoPi + 0.5 * std::log(temperature_ * well.compliance) : 0;
    well.height = temperature_ * well.log_width - well.cost;
  }
}

Potential Denoiser::on_half_line(const Tuned& well, double b) const {
  const double side = well.side();
  const double push = side * (b - well.linear);
  if (temperature_ == 0) {
    const double compliance = (push > 0 ? 1 : 0) * well.compliance;
    return {well.height + compliance * push * push / 2, side * push * compliance, compliance};
  }
  const double rate = -beta_ * push;
  if (const double a = beta_ * well.a; rate > 0 && std::abs(a) < kSlightCurvature * rate * rate) {
    // The moments of exp(-rate x - a x^2 / 2) on x > 0 have the ratios r_k = k / (rate + a r_{k+1}).
    double ratio = 0;
    for (int k = kFractionDepth; k >= 2; --k) ratio = k / (rate + a * ratio);
    const double mean = 1 / (rate + a * ratio);
    const double log_z = -std::log(rate + a * mean);
    return {temperature_ * log_z - well.cost, side * mean, beta_ * mean * (ratio - mean),
            log_z + mean * (rate + a * ratio / 2)};
  }
  const double width = std::sqrt(temperature_ * well.compliance);
  const double t = -rate * width;
  if (std::isnan(t)) return {kNaN, kNaN, kNaN};
  const PositivePart part = positive_part(t);
  return {well.height + temperature_ * part.log_scaled_mass, side * width * part.mean, well.compliance * part.variance,
          well.log_width + part.log_mass + (1 - t * part.shift) / 2};
}

inline Potential Denoiser::in_well(const Tuned& well, double b) const {
  if (well.support == Support::point) {
    return {.value = well.height + well.at * b, .first = well.at, .cost = well.cost, .zero = well.at == 0 ? 1.0 : 0.0};
  }
  const double x = (b - well.linear) * well.compliance;
  Potential at = well.support == Support::line ? Potential{well.height + x * (b - well.linear) / 2, x, well.compliance,
                                                           temperature_ > 0 ? well.log_width + 0.5 : 0}
                                               : on_half_line(well, b);
  at.cost = well.cost + well.linear * at.first + well.quadratic * (at.first * at.first + temperature_ * at.second) / 2;
  at.stiffness = well.quadratic;
  return at;
}

/// Of two wells that are equally deep, the one in which x can move: the other is a half-line's end.
Potential Denoiser::ground_state(double b) const {
  Potential best = in_well(wells_.front(), b);
  for (std::size_t k = 1; k < wells_.size(); ++k) {
    const Potential next = in_well(wells_[k], b);
    if (!(next.value <= best.value) || (next.value == best.value && next.second > best.second)) best = next;
  }
  return best;
}

Potential Denoiser::operator()(double b) const {
  if (temperature_ == 0) return ground_state(b);
  Potential all = in_well(wells_.front(), b);
  for (std::size_t k = 1; k < wells_.size(); ++k) {
    Potential next = in_well(wells_[k], b);
    if (!(next.value <= all.value)) std::swap(all, next);
    const double gap = beta_ * (all.value - next.value);
    if (gap > 2 * kUnfelt) continue;
    const double odds = std::exp(-gap);
    const double log_sum = odds < 1e-8 ? odds : std::log(1 + odds);
    const double major = 1 / (1 + odds);
    const double minor = odds * major;
    const double apart = next.first - all.first;
    all = {.value = all.value + temperature_ * log_sum,
           .first = all.first + minor * apart,
           .second = major * all.second + minor * (next.second + beta_ * major * apart * apart),
           .entropy = major * all.entropy + minor * (next.entropy + gap) + log_sum,
           .cost = major * all.cost + minor * next.cost,
           .zero = major * all.zero + minor * next.zero,
           .stiffness = all.stiffness};
  }
  return all;
}

/// Where two wells are equally deep and no other is deeper. With u = B - second.linear, phi of the second less that of
/// the first is c0 + c1 u + c2 u^2 / 2.
void Denoiser::add_crossings(const Tuned& first, const Tuned& second, std::vector<Bend>& bends) const {
  const double offset = second.linear - first.linear;
  const double c2 = second.compliance - first.compliance;
  const double c1 = second.at - first.at - first.compliance * offset;
  const double c0 =
      second.height - first.height + (second.at - first.at) * second.linear - first.compliance * offset * offset / 2;
  const double soft = temperature_ > 0 ? std::sqrt(temperature_ / std::abs(c2)) : 0;
  const double discriminant = c1 * c1 - 2 * c0 * c2;
  if (!(discriminant > 0)) {
    if (c2 != 0 && soft > 0) bends.push_back({second.linear - c1 / c2, soft});
    return;
  }
  const double jump = std::sqrt(discriminant);
  const double larger = -(c1 + std::copysign(jump, c1));
  for (const double u : {2 * c0 / larger, larger / c2}) {
    const double b = second.linear + u;
    if (!std::isfinite(b) || second.side() * u < 0) continue;
    const double depth = std::max(in_well(first, b).value, in_well(second, b).value);
    const auto deeper = [&](const Tuned& other) {
      return in_well(other, b).value > depth + kUnfelt / 2 * temperature_;
    };
    if (std::ranges::any_of(wells_, deeper)) continue;
    bends.push_back({b, std::min(temperature_ / jump, soft), temperature_ > 0 ? 0 : jump});
  }
}

std::vector<Bend> Denoiser::bends() const {
  std::vector<Bend> bends;
  for (std::size_t j = 0; j < wells_.size(); ++j) {
    const Tuned& well = wells_[j];
    if (well.side() != 0) bends.push_back({well.linear, 2 * std::sqrt(temperature_ * std::abs(well.a))});
    for (std::size_t i = 0; i < j; ++i) {
      if (wells_[i].side() == 0) add_crossings(wells_[i], well, bends);
    }
  }
  std::ranges::sort(bends, {}, &Bend::width);
  return bends;
}

bool Denoiser::parabolic() const { return temperature_ == 0 || wells_.back().side() == 0; }

std::vector<Peak> Denoiser::peaks(double b, double variance, double p) const {
  std::vector<Peak> peaks;
  peaks.reserve(wells_.size());
  for (const Tuned& well : wells_) {
    const double slack = 1 - p * variance * well.compliance;
    if (!(slack > 0)) return {};
    const double x = well.at + well.compliance * (b - well.linear) / slack;
    peaks.push_back({b + (well.side() * x < 0 ? 0 : p * variance * x), std::sqrt(variance / slack)});
  }
  return peaks;
}

}  // namespace spinodal
