#include "theory/traced_curve.hpp"

#include <algorithm>
#include <cmath>

#include "theory/diagram.hpp"
#include "theory/roots.hpp"

namespace spinodal {
namespace {

using Vector = std::array<double, 3>;

constexpr double kLongestStep = 0.3;
constexpr double kShortestStep = 1e-10;
constexpr double kStepGrowth = 1.5;
constexpr double kLeastCosine = 0.99;  ///< between the tangents at the ends of a step, and its chord
constexpr std::size_t kMostNodes = 20000;

constexpr double kDifference = 1e-5;  ///< step of the central differences
constexpr int kMostIterations = 16;
constexpr int kIterationsPerGradient = 4;
constexpr double kSolved = 1e-14;  ///< a residual at rounding
constexpr double kLastCorrection = 1e-12;
constexpr double kNearlySolved = 1e-10;  ///< good enough where the seams of the tables allow no better

constexpr double kBlurFactor = 100;  ///< of a node's pi over the accuracy of the equations
constexpr double kAtEnd = 1e-3;      ///< distance in log s_X from the end of a window
constexpr double kMostLogSnr = 200;
constexpr double kFaintSnr = 1e-3;  ///< from the data, which leaves F as its copy has it

/// Starts are sought over this range of the log ratio of the two s_F, in short steps where both can have features.
constexpr double kWidestRatio = 160;
constexpr double kCloseRatio = 15;
constexpr double kRatioStep = 0.11;

constexpr const char* kLost = "lost the curve of fixed points of the two classes of rows";

double dot(const Vector& a, const Vector& b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }
double norm(const Vector& a) { return std::sqrt(dot(a, a)); }

Vector cross(const Vector& a, const Vector& b) {
  return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}

/// a + scale b.
Vector moved(const Vector& a, double scale, const Vector& b) {
  return {a[0] + scale * b[0], a[1] + scale * b[1], a[2] + scale * b[2]};
}

}  // namespace

std::vector<std::shared_ptr<const TracedCurve>> TracedCurve::through(const SharedProblem& problem,
                                                                     const Window& window) {
  const TracedCurve blank(problem);
  std::vector<std::shared_ptr<const TracedCurve>> curves;
  std::size_t crossing = 0;
  for (const Vector& start : blank.starts(window)) {
    const auto curve = std::make_shared<TracedCurve>(blank);
    const bool crosses = curve->follow(window, start);
    curve->add_limits(window.from.control, crosses ? window.to.control : window.from.control);
    curves.insert(crosses ? curves.end() : curves.begin(), curve);
    crossing += crosses ? 1 : 0;
  }
  if (crossing != 1) throw std::runtime_error(kLost);
  return curves;
}

/// The limits of pi go into nodes of their own, at the same points as their neighbours.
void TracedCurve::add_limits(double first, double last) {
  nodes_.insert(nodes_.begin(), {nodes_.front().t - 1, first});
  points_.insert(points_.begin(), points_.front());
  nodes_.push_back({nodes_.back().t + 1, last});
  points_.push_back(points_.back());
}

State TracedCurve::state_at(const Vector& y) const {
  return {equations().x_side_at_log(y[0]), {equations().f_side(std::exp(y[1])), equations().f_side(std::exp(y[2]))}};
}

double TracedCurve::log_pi(const State& state, std::size_t rows) const {
  return std::log(state.f[rows].snr / equations().f_gain(rows, state.x.risk, state.f[rows].risk));
}

TracedCurve::Pair TracedCurve::residuals(const Vector& y) const {
  const State state = state_at(y);
  return {std::log(problem().alpha * equations().x_gain(state) / state.x.snr), log_pi(state, 0) - log_pi(state, 1)};
}

std::array<Vector, 2> TracedCurve::gradients(const Vector& y) const {
  std::array<Vector, 2> rows{};
  for (std::size_t k = 0; k < 3; ++k) {
    Vector axis{};
    axis[k] = 1;
    const Pair up = residuals(moved(y, kDifference, axis));
    const Pair down = residuals(moved(y, -kDifference, axis));
    for (std::size_t i = 0; i < 2; ++i) rows[i][k] = (up[i] - down[i]) / (2 * kDifference);
  }
  return rows;
}

/// The order of the factors makes s_F grow along a stable stretch, and keeps the orientation through every turn.
Vector TracedCurve::tangent(const Vector& y) const {
  const std::array<Vector, 2> rows = gradients(y);
  const Vector direction = cross(rows[1], rows[0]);
  return moved({}, 1 / norm(direction), direction);
}

std::optional<Vector> TracedCurve::project(Vector y, const Vector& normal) const {
  std::array<Vector, 2> inverse{};  // the columns of the inverse Jacobian that the two residuals multiply
  for (int iteration = 0;; ++iteration) {
    const Pair residual = residuals(y);
    const double size = std::abs(residual[0]) + std::abs(residual[1]);
    if (size < kSolved || (iteration == kMostIterations && size < kNearlySolved)) return y;
    if (iteration == kMostIterations || !std::isfinite(size)) return std::nullopt;
    if (iteration % kIterationsPerGradient == 0) {
      const std::array<Vector, 2> rows = gradients(y);
      const double determinant = dot(normal, cross(rows[0], rows[1]));
      inverse = {moved({}, 1 / determinant, cross(rows[1], normal)),
                 moved({}, 1 / determinant, cross(normal, rows[0]))};
    }
    const Vector correction = moved(moved({}, residual[0], inverse[0]), residual[1], inverse[1]);
    if (!(norm(correction) < 1)) return std::nullopt;
    y = moved(y, -1, correction);
    if (norm(correction) < kLastCorrection) return y;
  }
}

/// Next to an end at which pi is 0 or infinite. There each class of F is near its copy, or nearly known.
Vector TracedCurve::start_at_end(const Node& end) const {
  const Risk x = equations().x_side_at_log(end.t).risk;
  const Risk limit = equations().f_side(end.control).risk;
  const double pi =
      end.control > 0 ? 2 * kMostControl : std::min(kLeastControl / 2, kFaintSnr / equations().f_gain(0, x, limit));
  Vector y{end.t};
  for (std::size_t c = 0; c < 2; ++c) {
    const auto surplus = [&](double log_f_snr) {
      return log_f_snr - std::log(pi * equations().f_gain(c, x, equations().f_side(std::exp(log_f_snr)).risk));
    };
    y[c + 1] = find_rising_root(surplus, std::log(pi * equations().f_gain(c, x, limit)), -kMostLogSnr, kMostLogSnr);
  }
  return y;
}

/// The solutions at that s_X from which a curve leads into the window. X's equation fixes the level of the two s_F, and
/// the other equation their ratio.
std::vector<Vector> TracedCurve::starts_at_snr(double log_snr) const {
  const auto with_ratio = [&](double ratio) -> Vector {
    const auto surplus = [&](double level) { return residuals({log_snr, level, level - ratio})[0]; };
    const double level = find_rising_root(surplus, 0, -kMostLogSnr, kMostLogSnr);
    return {log_snr, level, level - ratio};
  };
  const auto mismatch = [&](double ratio) { return residuals(with_ratio(ratio))[1]; };
  // Only under |.| is F still partly known as s_X falls to 0, and then each class of a sparse F can be in three states.
  const bool several = equations().even() && equations().f_prior().prior().density() < 1;
  if (!several) return {with_ratio(find_rising_root(mismatch, 0, -kMostLogSnr, kMostLogSnr))};
  std::vector<Vector> found;
  Sample before{-kWidestRatio, mismatch(-kWidestRatio)};
  while (before.x < kWidestRatio) {
    const double ratio = before.x + (std::abs(before.x) < kCloseRatio ? kRatioStep : 1);
    const Sample next{ratio, mismatch(ratio)};
    if (before.y < 0 && next.y >= 0) found.push_back(with_ratio(find_root(mismatch, before, next)));
    before = next;
  }
  return found;
}

std::vector<Vector> TracedCurve::starts(const Window& window) const {
  std::vector<Vector> found = window.open_below ? starts_at_snr(window.from.t) : std::vector{start_at_end(window.from)};
  for (Vector& y : found) {
    const std::optional<Vector> exact = project(y, window.open_below ? Vector{1, 0, 0} : Vector{0, 1, 0});
    if (!exact) throw std::runtime_error(kLost);
    y = *exact;
  }
  return found;
}

void TracedCurve::add_node(double t, const Vector& y) {
  nodes_.push_back({t, std::exp(log_pi(state_at(y), 0)), kBlurFactor * equations().accuracy()});
  points_.push_back(y);
}

bool TracedCurve::follow(const Window& window, const Vector& start) {
  add_node(0, start);
  Vector direction = tangent(start);
  const auto retreating = [&] { return window.open_below && direction[0] < -kLeastCosine; };
  const auto arrived = [&] {
    const double pi = nodes_.back().control;
    const double left = window.to.t - points_.back()[0];
    if (nodes_.size() < 2 || retreating()) return false;
    if (window.open_above) return left <= 0;
    const bool beyond =
        window.to.control > 0 ? pi > std::max(kMostControl, nodes_[nodes_.size() - 2].control) : pi < kLeastControl;
    return beyond && left < kAtEnd;
  };
  double step = kLongestStep;
  while (!arrived()) {
    if (retreating() && points_.back()[0] < window.from.t) return false;
    if (step < kShortestStep || nodes_.size() == kMostNodes) throw std::runtime_error(kLost);
    const Vector from = points_.back();
    const std::optional<Vector> to = project(moved(from, step, direction), direction);
    const Vector ahead = to ? tangent(*to) : Vector{};
    const double chord = to ? norm(moved(*to, -1, from)) : kNaN;
    if (dot(ahead, direction) > kLeastCosine && step > kLeastCosine * chord) {
      add_node(nodes_.back().t + chord, *to);
      direction = ahead;
      step = std::min(kStepGrowth * step, kLongestStep);
    } else {
      step /= 2;
    }
  }
  return true;
}

Vector TracedCurve::point(double t) const {
  const auto after = std::ranges::lower_bound(nodes_.begin() + 1, nodes_.end() - 1, t, {}, &Node::t);
  const auto i = static_cast<std::size_t>(after - nodes_.begin());
  if (points_[i] == points_[i - 1]) return points_[i];
  const Vector chord = moved(points_[i], -1, points_[i - 1]);
  const double fraction = (t - nodes_[i - 1].t) / (nodes_[i].t - nodes_[i - 1].t);
  const std::optional<Vector> y = project(moved(points_[i - 1], fraction, chord), chord);
  if (!y) throw std::runtime_error(kLost);
  return *y;
}

double TracedCurve::control(double t) const { return std::exp(log_pi(state_at(point(t)), 0)); }

State TracedCurve::state(double t, double /*pi*/) const { return state_at(point(t)); }

/// A rising stretch has an even number of unstable directions, and none if each class is stable while X is held.
bool TracedCurve::may_be_stable(double t) const {
  const Vector y = point(t);
  const State here = state_at(y);
  const State beyond = state_at(moved(y, kDifference, {0, 1, 1}));
  const double noise = equations().accuracy();
  return log_pi(beyond, 0) + noise > log_pi(here, 0) && log_pi(beyond, 1) + noise > log_pi(here, 1);
}

}  // namespace spinodal
