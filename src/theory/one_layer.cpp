#include "theory/one_layer.hpp"

#include <algorithm>
#include <cmath>

#include "theory/alpha_curve.hpp"
#include "theory/bounds.hpp"
#include "theory/windows.hpp"

namespace spinodal {
namespace {

/// Where the errors fall to 0 without a jump, the threshold itself counts as recovered, whichever way it was rounded.
constexpr double kRounding = 1e-15;

/// The range of log(s_F - 1/eta) for noisy rows beside exact ones, and the part of it in which F has features.
constexpr double kLeastLogSnr = -110;
constexpr double kFirstFeature = -10;
constexpr double kLastFeature = 15;

/// One state at every control.
class FixedState final : public StateCurve {
 public:
  FixedState(SharedProblem problem, const State& state) : StateCurve(std::move(problem)), state_(state) {}

  State state(double /*t*/, double /*control*/) const override { return state_; }
  double control(double /*t*/) const override { return kNaN; }

 private:
  State state_;
};

/// X and the noiseless rows of F are exact, and the noisy rows learn from that X: pi against t = log(s_F - 1/eta).
class NoisyRowsCurve final : public StateCurve {
 public:
  using StateCurve::StateCurve;

  State state(double t, double /*pi*/) const override {
    return {equations().x_side(kInfinity), {equations().f_side(kInfinity), equations().f_side(std::exp(t))}};
  }

  double control(double t) const override {
    const State at = state(t, kNaN);
    return at.f[1].snr / equations().f_gain(1, at.x.risk, at.f[1].risk);
  }
};

/// X and F with that signal from the data, over a range of the control.
Stretch plateau(const SharedProblem& problem, double snr, double low, double high) {
  const Side f = problem->equations.f_side(snr);
  return {.curve = std::make_shared<const FixedState>(problem, State{problem->equations.x_side(snr), {f, f}}),
          .nodes = {{0, low}, {0, high}}};
}

/// Puts the state in which the data tell nothing in front: stable up to `detect`, and unstable above.
void add_trivial(const SharedProblem& problem, double detect, std::vector<Stretch>& stretches) {
  if (std::isnan(detect)) return;
  if (!stretches.empty()) stretches.front().continues = stretches.front().stable && stretches.front().low() == detect;
  for (const bool stable : {false, true}) {
    Stretch trivial = stable ? plateau(problem, 0, 0, detect) : plateau(problem, 0, detect, kInfinity);
    trivial.stable = stable;
    trivial.kind = Stretch::Kind::trivial;
    if (trivial.low() < trivial.high()) stretches.insert(stretches.begin(), std::move(trivial));
  }
}

std::vector<Stretch> noisy_rows_above(const SharedProblem& problem, double pi) {
  const Equations& equations = problem->equations;
  const auto curve = std::make_shared<const NoisyRowsCurve>(problem);
  const double most =
      2 * kMostControl * equations.x_prior().second_moment() / equations.rows()[1].channel.least_noise();
  std::vector<Node> nodes;
  for (const double t : graded_grid(kLeastLogSnr, kFirstFeature, kLastFeature, std::log(most))) {
    nodes.push_back({t, curve->control(t), equations.accuracy()});
  }
  nodes.front().control = 0;
  nodes.back().control = kInfinity;
  std::vector<Stretch> stretches = split_at_turns(curve, std::move(nodes));
  std::erase_if(stretches, [&](const Stretch& stretch) { return stretch.high() <= pi; });
  for (Stretch& stretch : stretches) {
    if (stretch.low() >= pi) continue;
    const Node first{stretch.locate(pi), pi};
    std::erase_if(stretch.nodes, [&](const Node& node) { return node.control <= pi; });
    stretch.nodes.insert(stretch.nodes.begin(), first);
  }
  return stretches;
}

/// Appends exact recovery, which is stable above `bound`.
void add_exact(const SharedProblem& problem, double bound, std::vector<Stretch>& stretches) {
  if (std::isinf(bound)) return;
  const bool continues = !stretches.empty() && stretches.back().stable && stretches.back().high() == bound;
  if (continues) {
    bound *= 1 - kRounding;
    std::vector<Node>& nodes = stretches.back().nodes;
    const double end = nodes.back().t;
    std::erase_if(nodes, [&](const Node& node) { return node.control >= bound; });
    nodes.push_back({end, bound});
  }
  const Equations& equations = problem->equations;
  std::vector<Stretch> exact = equations.rows().size() == 2 && !problem->known_matrix()
                                   ? noisy_rows_above(problem, bound)
                                   : std::vector{plateau(problem, kInfinity, bound, kInfinity)};
  exact.front().continues = continues;
  // Each real number that is fitted exactly, beyond those that the unknowns absorb, adds log(1 / noise) / 2.
  const bool dominant = equations.rows().front().channel.channel().information_dimension() > 0;
  for (Stretch& stretch : exact) {
    stretch.kind = Stretch::Kind::exact;
    stretch.dominance = dominant ? 1 : 0;
    stretches.push_back(std::move(stretch));
  }
}

}  // namespace

Diagram one_layer_diagram(const Parameters& parameters) {
  const auto problem = std::make_shared<const Problem>(parameters);
  const Equations& equations = problem->equations;
  Diagram diagram;
  if (problem->known_matrix()) {
    const Side f = equations.f_side(kInfinity);
    const auto curve = std::make_shared<const AlphaCurve>(problem, f);
    diagram.stretches = split_at_turns(curve, curve->sample(snr_grid(equations, 1, kMostControl)));
    add_trivial(problem, alpha_detect(equations, f.risk), diagram.stretches);
    add_exact(problem, alpha_exact(equations), diagram.stretches);
  } else {
    diagram.stretches = pi_stretches(problem);
    add_trivial(problem, pi_detect(equations, parameters.alpha, parameters.eta), diagram.stretches);
    add_exact(problem, pi_exact(equations, parameters.alpha), diagram.stretches);
  }
  return diagram;
}

}  // namespace spinodal
