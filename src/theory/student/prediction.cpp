#include "theory/student/prediction.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "numerics/roots.hpp"
#include "theory/student/evolution.hpp"

namespace spinodal {
namespace student {
namespace {

/// A V within this factor of its floor has fallen to 0.
constexpr double kFrozen = 1e3;

/// A marginal student who amplifies the noise this much is at the peak of interpolation, where only floors bound it.
constexpr double kAmplification = 1e5;

/// The search for the equilibrium goes this far either way from its first p, in the logarithm.
constexpr double kParisiReach = 9;

/// A complexity within this of 0 may be 0.
constexpr double kComplexityRounding = 1e-8;

/// Where a start has led.
struct Arrival {
  StudentState found;
  State state;
  Point fixed_point;       ///< empty for a limit
  bool symmetric = false;  ///< it started with states, and they have merged

  bool there() const { return found.absent.empty(); }
};

/// Adjusts the report where a vanishing noise or error stands for 0.
void take_limits(const Evolution& evolution, bool exact, Arrival& arrival) {
  const Equations& equations = evolution.equations();
  const Output& output = equations.output();
  StudentState& found = arrival.found;
  const Overlaps z = product(arrival.state.x, arrival.state.f, output.beta);
  if (exact) {
    found.rescaled = {0, 0, 0};
    if (!output.sign || found.errors.z < kFrozen * kExactError * z.power) found.errors = found.rescaled;
    if (!output.sign && std::isfinite(output.beta)) found.free_entropy = found.entropy = kInfinity;
    if (!output.sign && equations.student().discrete()) found.entropy = 0;
    found.unstable = found.replicon > 1 || found.replicon_within > 1;
  } else if (!output.sign && output.delta > 0 && std::abs(found.replicon - 1) < 1 / kAmplification &&
             z.error() > std::max(kAmplification * output.delta, 2 * z.power)) {
    found = {.absent = "a variance grows without bound"};
  } else if (z.v + equations.p() * z.w < kFrozen * equations.least_response()) {
    // Squares still have a least sum, but signs have no loss to fall back on.
    if (output.sign) found = {.absent = "no X explains every sign without noise"};
    if (!output.sign) found.free_entropy = found.entropy = -kInfinity;
  }
}

/// `before` is where another start has led, which saves work if this one joins it.
Arrival arrive(const Equations& equations, const State& start, const Arrival* before = nullptr) {
  const Evolution evolution(equations);
  const Rest rest = follow(evolution, evolution.encode(start), before ? before->fixed_point : Point());
  if (rest.kind == Rest::Kind::unsettled) throw std::runtime_error("the student's state evolution did not settle");
  if (rest.kind == Rest::Kind::undefined) return {{.absent = "a precision falls to 0, and the estimate has no bound"}};
  if (before && rest.y == before->fixed_point) return *before;
  Arrival arrival{.state = evolution.decode(rest.y)};
  const Evolution::Limit limit = evolution.limit(arrival.state);
  if (limit == Evolution::Limit::runaway) return {{.absent = "a variance grows without bound"}};
  arrival.symmetric = limit == Evolution::Limit::symmetric;
  if (arrival.symmetric) return arrival;
  if (rest.kind == Rest::Kind::fixed_point) arrival.fixed_point = rest.y;
  arrival.found = equations.report(arrival.state);
  take_limits(evolution, limit == Evolution::Limit::exact, arrival);
  return arrival;
}

/// With half of its response coming from the variance between states.
State split(State state, double p) {
  state.x.v /= 2;
  state.x.w = std::min(state.x.v / p, state.x.power);
  return state;
}

/// One step of breaking from one start.
class Breaking {
 public:
  Breaking(const Equations& equations, const State& start) : equations_(equations), start_(start) {}

  Arrival at(double p, const Arrival* before) {
    Arrival arrival = arrive(equations_.at_parisi(p), split(start_, p), before);
    if (!arrival.symmetric) return arrival;
    // The states may have merged on the way to a fixed point at which they part again.
    const Arrival symmetric = arrive(equations_, arrival.state);
    if (symmetric.found.replicon > 1) arrival = arrive(equations_.at_parisi(p), split(symmetric.state, p));
    return arrival.symmetric ? merged(symmetric, p) : arrival;
  }

  /// Where the complexity falls through 0, or at p = beta if it is positive there. With `before`, from another start,
  /// the search ends at once if this start joins it at its p.
  Arrival equilibrium(const Arrival* before) {
    if (before && !before->fixed_point.empty()) {
      if (Arrival same = at(before->found.parisi, before); same.fixed_point == before->fixed_point) return same;
    }
    const double beta = equations_.student().beta;
    const Arrival symmetric = arrive(equations_, start_);
    const double first = std::min(beta, usual_parisi(symmetric));
    last_ = at(std::isfinite(beta) && symmetric.found.replicon < 1 ? beta : first, nullptr);
    if (last_.symmetric) return merged(last_, kNaN);
    if (!last_.there() || last_.fixed_point.empty()) return last_;
    const double from = std::log(last_.found.parisi);
    const double highest = std::min(std::log(beta), from + kParisiReach);
    const double root =
        find_rising_root([&](double log_p) { return energy_slope(log_p); }, from, from - kParisiReach, highest);
    energy_slope(root);
    if (root == std::log(beta) && last_.found.complexity >= 0) return merged(symmetric, kNaN);
    if (std::abs(last_.found.complexity) < kComplexityRounding) return last_;
    return symmetric.there() && !symmetric.found.unstable ? merged(symmetric, kNaN)
                                                          : Arrival{{.absent = "the complexity does not fall to 0"}};
  }

 private:
  static Arrival merged(Arrival arrival, double p) {
    arrival.symmetric = true;
    arrival.fixed_point.clear();
    if (!arrival.there()) return arrival;
    arrival.found.parisi = p;
    arrival.found.complexity = 0;
    arrival.found.replicon_within = arrival.found.replicon;
    return arrival;
  }

  /// The inverse temperature at which the variance that the student expects of a residual is the one that it has.
  double usual_parisi(const Arrival& symmetric) const {
    const Output& output = equations_.output();
    const State& state = symmetric.there() ? symmetric.state : start_;
    const Overlaps z = product(state.x, state.f, output.beta);
    return (output.assumed_delta + z.v) / (std::min(output.delta, z.power) + z.error()) + equations_.least_response();
  }

  /// -dPhi / dp, up to a positive factor, from the last fixed point that had states. Where they merge or are lost, the
  /// search has gone too far.
  double energy_slope(double log_p) {
    const double p = std::exp(log_p);
    const double last_p = last_.found.parisi;
    if (std::abs(p / last_p - 1) > 1e-14) {
      State start = last_.state;
      start.x.w *= std::min(last_p / p, 1.0);
      const Arrival next = arrive(equations_.at_parisi(p), start);
      if (!next.there() || next.fixed_point.empty()) return p > last_p ? kInfinity : -kInfinity;
      last_ = next;
    }
    return -last_.found.complexity / p;
  }

  const Equations& equations_;
  State start_;
  Arrival last_;
};

Arrival from_start(const Equations& equations, bool informed, const Arrival* before) {
  const Student& student = equations.student();
  const State start = informed ? equations.informed_start() : equations.blind_start();
  if (!student.breaks_symmetry()) return arrive(equations, start, before);
  Breaking breaking(equations, start);
  return student.equilibrium ? breaking.equilibrium(before) : breaking.at(student.parisi, before);
}

}  // namespace
}  // namespace student

StudentPrediction predict_student(const Parameters& parameters) {
  const student::Equations equations(parameters);
  StudentPrediction prediction;
  student::Arrival before;
  for (const bool informed : {false, true}) {
    StudentState& state = informed ? prediction.informed : prediction.blind;
    try {
      before = student::from_start(equations, informed, &before);
      state = before.found;
    } catch (const std::runtime_error& error) {
      state.absent = prediction.failure = error.what();
    }
  }
  return prediction;
}

StudentState student_state(const Parameters& parameters, bool informed) {
  return student::from_start(student::Equations(parameters), informed, nullptr).found;
}

}  // namespace spinodal
