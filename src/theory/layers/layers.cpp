#include "theory/layers/layers.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <tuple>

#include "model/keys.hpp"
#include "theory/continuation.hpp"
#include "theory/layers/counting.hpp"
#include "theory/layers/network.hpp"

namespace spinodal {
namespace {

using SharedCurve = std::shared_ptr<const ArcCurve>;

/// Curves are followed between this control and its inverse, a little past the range that a diagram resolves.
constexpr double kEdge = 2 * kMostControl;

/// Two fixed points whose log snrs are this close are the same.
constexpr double kSame = 1e-3;

bool same(const LogPoint& a, const LogPoint& b) {
  return std::ranges::equal(a, b, [](double x, double y) { return std::abs(x - y) < kSame; });
}

/// Of two fixed points at one control, the one with the smaller errors has more.
double total_snr(const LogPoint& point) { return std::accumulate(point.begin(), point.end() - 1, 0.0); }

bool at_top(const LogPoint& end) { return end.back() > 0; }
bool spans(const SharedCurve& curve) { return at_top(curve->points().front()) != at_top(curve->points().back()); }

/// Every curve that a start with the outer layers known and the others not leads to, at either end of the range.
std::vector<SharedCurve> find_curves(const std::shared_ptr<const Network>& network) {
  std::vector<SharedCurve> curves;
  for (const double control : {1 / kEdge, kEdge}) {
    for (std::size_t informed = 0; informed <= network->depth(); ++informed) {
      const std::optional<LogPoint> start = settle(*network, network->start(informed, control));
      if (!start) throw LostCurve();
      const auto ends_there = [&](const SharedCurve& curve) {
        return same(curve->points().front(), *start) || same(curve->points().back(), *start);
      };
      if (std::ranges::any_of(curves, ends_there)) continue;
      const auto curve = std::make_shared<ArcCurve>(
          network, ArcCurve::Route{*start, start->size() - 1, !at_top(*start), std::log(kEdge)});
      if (total_snr(curve->points().back()) < total_snr(*start)) curve->reverse();
      curves.push_back(curve);
    }
  }
  return curves;
}

/// From the largest errors to the smallest. The curves that span the range cut it into bands, where the others lie.
std::vector<SharedCurve> ordered(const std::vector<SharedCurve>& curves) {
  const auto rank = [&](const SharedCurve& curve) {
    const LogPoint& end = curve->points().front();
    const auto band = std::ranges::count_if(curves, [&](const SharedCurve& other) {
      const auto& points = other->points();
      return spans(other) &&
             total_snr(at_top(points.front()) == at_top(end) ? points.front() : points.back()) < total_snr(end);
    });
    return std::tuple(band, spans(curve), at_top(end), total_snr(end));
  };
  std::vector<SharedCurve> sorted = curves;
  std::ranges::sort(sorted, {}, rank);
  return sorted;
}

/// Appends the branches of a curve, cut wherever its regime changes.
void add_branches(const Network& network, const SharedCurve& curve, std::vector<Branch>& branches) {
  const std::vector<Node>& nodes = curve->nodes();
  const auto regime_at = [&](std::size_t i) { return network.regime(snrs_of(curve->points()[i])); };
  for (std::size_t first = 0, last = 1; last < nodes.size(); first = last++) {
    const Regime regime = regime_at(first);
    while (last + 1 < nodes.size() && regime_at(last) == regime) ++last;
    std::vector<Branch> part = split_at_turns(curve, {nodes.begin() + static_cast<std::ptrdiff_t>(first),
                                                      nodes.begin() + static_cast<std::ptrdiff_t>(last + 1)});
    if (part.empty()) continue;
    part.front().continues = first > 0 && part.front().stable && branches.back().stable;
    for (Branch& branch : part) {
      const bool exact = regime.exact_layers == static_cast<int>(network.depth());
      branch.kind = exact ? Branch::Kind::exact : regime.trivial ? Branch::Kind::trivial : Branch::Kind::plain;
      branch.divergence = regime.divergence;
      branches.push_back(std::move(branch));
    }
  }
}

/// A branch that reaches an end of the range goes on to 0 or infinity.
void open_ends(Branch& branch) {
  constexpr double kSlack = 1.01;
  if (branch.low() < kSlack / kEdge) branch.nodes.insert(branch.nodes.begin(), {branch.nodes.front().t, 0});
  if (branch.high() > kEdge / kSlack) branch.nodes.push_back({branch.nodes.back().t, kInfinity});
}

/// A closed loop of fixed points touches no end of the range, so it would be missed. It matters if state evolution
/// lands on it after a jump, which this looks for just past each end of a stable branch.
void check_landings(const Network& network, const Diagram& diagram) {
  constexpr double kPast = 1.03;
  const auto check = [&](double control, std::size_t informed) {
    if (control < kLeastControl || control > kMostControl) return;
    const std::optional<LogPoint> landing = settle(network, network.start(informed, control));
    if (!landing) return;
    const Errors found = network.errors(snrs_of(*landing));
    std::vector<FixedPoint> points = diagram.fixed_points(control);
    std::erase_if(points, [](const FixedPoint& point) { return !point.stable; });
    const Errors expected = points.empty() ? Errors{} : (informed > 0 ? points.back() : points.front()).errors;
    const auto agree = [](double a, double b) { return std::abs(a - b) <= kSame * std::max(a, b); };
    if (!agree(found.x, expected.x) || !agree(found.z, expected.z)) {
      throw std::runtime_error("state evolution of the hidden layers lands off the curves of fixed points");
    }
  };
  for (const Branch& branch : diagram.branches) {
    if (!branch.stable) continue;
    check(branch.high() * kPast, 0);
    check(branch.low() / kPast, network.depth());
  }
}

}  // namespace

Diagram layered_diagram(const Parameters& parameters) {
  const auto network = std::make_shared<const Network>(without_ties(parameters));
  Diagram diagram;
  for (const SharedCurve& curve : ordered(find_curves(network))) add_branches(*network, curve, diagram.branches);
  std::ranges::for_each(diagram.branches, open_ends);
  check_landings(*network, diagram);
  return diagram;
}

bool has_trivial_state(const Parameters& parameters) {
  const Network network(without_ties(parameters));
  const std::optional<LogPoint> first = settle(network, network.start(0, 1 / kEdge));
  return first && network.regime(snrs_of(*first)).trivial;
}

std::vector<Errors> evolve_layers(const Parameters& parameters, double overlap, std::int64_t steps, double tolerance) {
  const Network network(parameters);
  const double control = known_matrix(parameters) ? parameters.alpha : parameters.pi;
  Network::State state = network.with_overlap(overlap);
  std::vector<Errors> trace{network.errors(state)};
  std::vector<double> before;
  for (std::int64_t i = 0; i < steps; ++i) {
    const std::vector<double> snrs = network.iterate(state, control);
    trace.push_back(network.errors(state));
    if (std::ranges::equal(snrs, before, [&](double a, double b) { return std::abs(a - b) <= tolerance; })) break;
    before = snrs;
  }
  return trace;
}

}  // namespace spinodal
