#include "theory/diagram.hpp"

#include <algorithm>
#include <cmath>
#include <span>

#include "numerics/roots.hpp"

namespace spinodal {
namespace {

using Stretches = std::span<const Stretch>;

/// A stable fixed point as a candidate for the MMSE.
struct Candidate {
  const Stretch* stretch = nullptr;
  double t = kNaN;
  double free_entropy = -kInfinity;  ///< its finite part

  int dominance() const { return stretch != nullptr ? stretch->dominance : 0; }

  /// By how much its free entropy is above the other's.
  double lead(const Candidate& other) const {
    if (dominance() != other.dominance()) return dominance() > other.dominance() ? kInfinity : -kInfinity;
    return free_entropy - other.free_entropy;
  }
};

Candidate weigh(const Stretch& stretch, double control) {
  const double t = stretch.locate(control);
  return {&stretch, t, stretch.curve->free_entropy(t, control)};
}

/// Here a stretch includes both its ends.
Candidate likeliest(Stretches stretches, double control) {
  Candidate best;
  for (const Stretch& stretch : stretches) {
    if (!stretch.stable || control < stretch.low() || control > stretch.high()) continue;
    if (const Candidate next = weigh(stretch, control); next.lead(best) > 0) best = next;
  }
  return best;
}

/// Where the better stretches overtake the worse in free entropy, between the controls at which both exist. The lead
/// of a better fixed point grows with the control, so there is one such place.
double overtaking(Stretches worse, Stretches better, double from, double to) {
  const double low = from > 0 ? from : kLeastControl;
  const double high = std::isfinite(to) ? to : kMostControl;
  if (low >= high) return std::isfinite(to) ? from : to;
  const auto lead = [&](double log_control) {
    const double control = std::clamp(std::exp(log_control), low, high);
    return likeliest(better, control).lead(likeliest(worse, control)) / control;
  };
  const Sample first{std::log(low), lead(std::log(low))};
  if (first.y >= 0) return from;
  const Sample last{std::log(high), lead(std::log(high))};
  if (last.y <= 0) return to;
  return std::clamp(std::exp(find_root(lead, first, last)), low, high);
}

/// At the stretch of that index, or at any later one.
Arrival arrival_at(Stretches stretches, std::size_t index) {
  const Stretches worse = stretches.first(index);
  const Stretches better = stretches.subspan(index);
  Arrival arrival{.amp = 0, .informed = kInfinity};
  for (const Stretch& stretch : worse) arrival.amp = std::max(arrival.amp, stretch.stable ? stretch.high() : 0);
  for (const Stretch& stretch : better) {
    if (stretch.stable) arrival.informed = std::min(arrival.informed, stretch.low());
  }
  arrival.it = overtaking(worse, better, arrival.informed, arrival.amp);
  return arrival;
}

/// The indices of the stable stretches that the stable one before does not lead into.
std::vector<std::size_t> breaks(Stretches stretches) {
  std::vector<std::size_t> indices;
  bool first = true;
  for (std::size_t i = 0; i < stretches.size(); ++i) {
    if (!stretches[i].stable) continue;
    if (!first && !stretches[i].continues) indices.push_back(i);
    first = false;
  }
  return indices;
}

Phase phase(const Stretch& amp, const Stretch& mmse, bool success) {
  if (mmse.kind == Stretch::Kind::trivial) return Phase::undetectable;
  if (&amp != &mmse) return Phase::hard;
  return success ? Phase::recovered : Phase::partial;
}

}  // namespace

Arrival Diagram::arrival() const {
  const auto exact = std::ranges::find_if(stretches, &Stretch::exact);
  if (exact != stretches.end()) return arrival_at(stretches, static_cast<std::size_t>(exact - stretches.begin()));
  if (noiseless) return {kInfinity, kInfinity, kInfinity};
  const std::vector<std::size_t> indices = breaks(stretches);
  return indices.empty() ? Arrival{} : arrival_at(stretches, indices.back());
}

std::vector<Jump> Diagram::jumps() const {
  std::vector<Jump> found;
  for (const std::size_t index : breaks(stretches)) {
    std::size_t before = index - 1;
    while (!stretches[before].stable) --before;
    const bool recovers = stretches[index].exact() && !stretches[before].exact();
    found.push_back({stretches[before].high(), recovers ? kNaN : stretches[index].low(), arrival_at(stretches, index)});
  }
  return found;
}

std::vector<double> Diagram::spinodals() const {
  const auto rising = [](const Stretch& stretch) { return stretch.nodes.back().t >= stretch.nodes.front().t; };
  std::vector<double> turns;
  const Stretch* before = nullptr;
  for (const Stretch& stretch : stretches) {
    if (stretch.kind == Stretch::Kind::trivial && !stretch.stable) continue;
    if (before != nullptr && rising(*before) != rising(stretch) && before->exact() == stretch.exact()) {
      const double turn = rising(stretch) ? stretch.low() : stretch.high();
      const bool joined = turn == (rising(stretch) ? before->low() : before->high());
      if (joined && turn > 0 && std::isfinite(turn)) turns.push_back(turn);
    }
    before = &stretch;
  }
  return turns;
}

Prediction Diagram::predict(double control, const SuccessTest& success) const {
  const auto live = [&](const Stretch& stretch) { return stretch.stable && stretch.covers(control); };
  const auto first = std::ranges::find_if(stretches, live);
  if (first == stretches.end()) throw std::runtime_error("no stable fixed point was found");
  if (std::none_of(first + 1, stretches.end(), live)) {
    const Errors errors = restore(first->curve->errors(first->locate(control), control));
    return {errors, errors, errors, 0, phase(*first, *first, success(errors))};
  }
  const Candidate amp = weigh(*first, control);
  Candidate mmse = amp;
  Candidate informed = amp;
  for (auto stretch = first + 1; stretch != stretches.end(); ++stretch) {
    if (!live(*stretch)) continue;
    informed = weigh(*stretch, control);
    if (informed.lead(mmse) > 0) mmse = informed;
  }
  const auto errors = [&](const Candidate& point) { return restore(point.stretch->curve->errors(point.t, control)); };
  Prediction prediction{.amp = errors(amp), .informed = errors(informed), .free_entropy_gap = informed.lead(amp)};
  prediction.mmse = mmse.stretch == amp.stretch        ? prediction.amp
                    : mmse.stretch == informed.stretch ? prediction.informed
                                                       : errors(mmse);
  prediction.phase = phase(*amp.stretch, *mmse.stretch, success(prediction.amp));
  return prediction;
}

std::vector<FixedPoint> Diagram::fixed_points(double control) const {
  std::vector<FixedPoint> points;
  for (const Stretch& stretch : stretches) {
    if (!stretch.covers(control)) continue;
    Candidate point = weigh(stretch, control);
    if (point.dominance() > 0) point.free_entropy = kInfinity;
    points.push_back({restore(stretch.curve->errors(point.t, control)), point.free_entropy, stretch.stable});
  }
  return points;
}

}  // namespace spinodal
