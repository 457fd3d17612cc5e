#include "theory/traced_curve.hpp"

#include <algorithm>
#include <cmath>

#include "numerics/roots.hpp"
#include "theory/diagram.hpp"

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

/// Where the gradient of X's equation is under this, rounding hides the tangent, and the curve turns too sharply.
constexpr double kFlatGradient = 1e-3;
constexpr double kFirmSlope = 0.1;     ///< d log pi / d log s_F of a class that is far from a turn of its own
constexpr double kMostBlur = 1e-3;     ///< a point whose pi is less exact makes no node
constexpr double kLeastFlatSteps = 8;  ///< across a window
constexpr double kFirstProbe = 3e-3;   ///< in log s_F: short enough not to pass a turn of a binary F
constexpr double kMostLogFSnr = 400;

constexpr double kFartherOut = 1e3;  ///< factor in pi between the tries to start at the end of a window
constexpr int kMostTries = 8;

/// Two classes whose noises tie to rounding turn unstable together, and there the curve forks. Giving the quiet rows
/// this much more of log pi turns the fork into the bend that any larger difference in noise makes.
constexpr double kTieBreak = 1e-11;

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
  flat_.insert(flat_.begin(), false);
  flat_.push_back(false);
}

State TracedCurve::state_at(const Vector& y) const {
  return {equations().x_marginal_at_log(y[0]),
          {equations().f_marginal(std::exp(y[1])), equations().f_marginal(std::exp(y[2]))}};
}

double TracedCurve::log_pi(const State& state, std::size_t rows) const {
  return std::log(state.f[rows].snr / equations().f_gain(rows, state.x.risk, state.f[rows].risk));
}

TracedCurve::Pair TracedCurve::residuals(const Vector& y) const {
  const State state = state_at(y);
  return {std::log(problem().alpha * equations().x_gain(state) / state.x.snr),
          log_pi(state, 0) - log_pi(state, 1) - kTieBreak};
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

/// The order of the factors makes s_F grow along a stable branch, and keeps the orientation through every turn.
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

double TracedCurve::log_f_snr(std::size_t rows, const Risk& x, const Risk& near, double log_of_pi) const {
  const auto learned = [&](const Risk& f) { return log_of_pi + std::log(equations().f_gain(rows, x, f)); };
  const double guess = std::clamp(learned(near), -kMostLogFSnr, kMostLogFSnr);
  const auto surplus = [&](double probes) {
    const double log_snr = guess + probes * kFirstProbe;
    return log_snr - learned(equations().f_marginal(std::exp(log_snr)).risk);
  };
  return guess + kFirstProbe * find_rising_root(surplus, 0, (-kMostLogFSnr - guess) / kFirstProbe,
                                                (kMostLogFSnr - guess) / kFirstProbe);
}

Vector TracedCurve::with_pi(const State& near, double log_snr, double pi) const {
  return {log_snr, log_f_snr(0, near.x.risk, near.f[0].risk, std::log(pi)),
          log_f_snr(1, near.x.risk, near.f[1].risk, std::log(pi))};
}

/// The quiet rows' s_F is the unknown, since pi need not be monotone in it over the range that is searched.
Vector TracedCurve::at_same_snr(const Vector& y) const {
  const State near = state_at(y);
  const auto with_quiet = [&](double log_quiet) -> Vector {
    const double gain = equations().f_gain(0, near.x.risk, equations().f_marginal(std::exp(log_quiet)).risk);
    return {y[0], log_quiet, log_f_snr(1, near.x.risk, near.f[1].risk, log_quiet - std::log(gain))};
  };
  const auto surplus = [&](double log_quiet) { return residuals(with_quiet(log_quiet))[0]; };
  return with_quiet(find_rising_root(surplus, y[1], -kMostLogFSnr, kMostLogFSnr));
}

bool TracedCurve::is_flat(const Vector& y) const {
  const std::array<Vector, 2> rows = gradients(y);
  return norm(rows[0]) < kFlatGradient && rows[1][1] > kFirmSlope && -rows[1][2] > kFirmSlope;
}

/// pi is known as well as X's equation can tell F from the nearer of its limits.
double TracedCurve::flat_blur(const Vector& y) const {
  const double here = residuals(y)[0];
  const auto change = [&](double step) { return std::abs(residuals(moved(y, step, {0, 1, 1}))[0] - here); };
  return equations().accuracy() / std::min(change(1), change(-1));
}

/// Next to an end at which pi is 0 or infinite. There each class of F is near its copy, or nearly known.
Vector TracedCurve::start_at_end(const Node& end) const {
  const Marginal f = equations().f_marginal(end.control);
  const State limit{equations().x_marginal_at_log(end.t), {f, f}};
  double pi = end.control > 0 ? 2 * kMostControl
                              : std::min(kLeastControl / 2, kFaintSnr / equations().f_gain(0, limit.x.risk, f.risk));
  // All of a narrow window can lie beyond that pi.
  for (int i = 0; i < kMostTries; ++i) {
    const Vector y = with_pi(limit, end.t, pi);
    if (is_flat(y)) return y;
    if (const std::optional<Vector> exact = project(y, {0, 1, 0})) return *exact;
    pi *= end.control > 0 ? kFartherOut : 1 / kFartherOut;
  }
  throw std::runtime_error(kLost);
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
  if (!window.open_below) return {start_at_end(window.from)};
  std::vector<Vector> found = starts_at_snr(window.from.t);
  for (Vector& y : found) {
    const std::optional<Vector> exact = is_flat(y) ? at_same_snr(y) : project(y, {1, 0, 0});
    if (!exact) throw std::runtime_error(kLost);
    y = *exact;
  }
  return found;
}

void TracedCurve::add_node(const Vector& y, bool flat) {
  const double t = nodes_.empty() ? 0 : nodes_.back().t + norm(moved(y, -1, points_.back()));
  const double slope = norm(gradients(y)[0]);
  const double uncertainty =
      flat && slope < kFlatGradient ? flat_blur(y) : equations().accuracy() * std::max(kBlurFactor, 1 / slope);
  nodes_.push_back({t, std::exp(log_pi(state_at(y), 0)), uncertainty});
  points_.push_back(y);
  flat_.push_back(flat);
}

/// Gives the last node the limit of pi at that end of the window, unless it has a pi of its own there.
void TracedCurve::take_limit(const Node& end, bool open) {
  if (!open || nodes_.back().uncertainty > kMostBlur) nodes_.back() = {nodes_.back().t, end.control};
}

bool TracedCurve::cross_flat(const Window& window) {
  const double longest = std::min(kLongestStep, (window.to.t - window.from.t) / kLeastFlatSteps);
  Vector from = points_.back();
  // At a tie the window ends with the grid, but the curve goes on for as long as pi can be told from its limit.
  const bool past_end = from[0] >= window.to.t;
  bool resolved = flat_blur(from) < kMostBlur && (nodes_.size() > 1 || window.open_below);
  double step = longest;
  while (true) {
    const double log_snr = std::max(from[0] + step, std::nextafter(from[0], kInfinity));
    const Vector to = at_same_snr({past_end ? log_snr : std::min(log_snr, window.to.t), from[1], from[2]});
    const double uncertainty = flat_blur(to);
    const bool at_end = past_end ? !(uncertainty < kMostBlur) : log_snr >= window.to.t;
    // A long move may pass a turn, unless rounding hides all of it. A root that is none lies where a class falls off
    // one.
    const bool far = norm(moved(to, -1, from)) > 2 * kLongestStep;
    const bool seen = resolved || (uncertainty < kMostBlur / kBlurFactor && step > kShortestStep);
    if ((far && seen) || (!at_end && std::abs(residuals(to)[0]) > kBlurFactor * kNearlySolved)) {
      step /= 2;
      if (from[0] + step == from[0] || nodes_.size() >= kMostNodes) throw std::runtime_error(kLost);
      continue;
    }
    resolved = uncertainty < kMostBlur;
    if (at_end) {
      add_node(to, true);
      take_limit(window.to, window.open_above);
      return true;
    }
    const bool flat = is_flat(to);
    if (resolved || !flat) add_node(to, true);
    if (!flat) return false;
    from = to;
    step = std::min(kStepGrowth * step, longest);
  }
}

bool TracedCurve::follow(const Window& window, const Vector& start) {
  add_node(start, is_flat(start));
  if (flat_.back()) take_limit(window.from, window.open_below);
  Vector direction = tangent(start);
  const auto retreating = [&] { return window.open_below && direction[0] < -kLeastCosine; };
  const auto arrived = [&] {
    const double pi = nodes_.back().control;
    const double left = window.to.t - points_.back()[0];
    if (nodes_.size() < 2 || retreating()) return false;
    if (window.open_above) return left <= 0;
    const double before = nodes_[nodes_.size() - 2].control;
    const bool beyond =
        window.to.control > 0 ? pi > std::max(kMostControl, before) : pi < std::min(kLeastControl, before);
    return beyond && left < kAtEnd;
  };
  double step = kLongestStep;
  while (!arrived()) {
    if (retreating() && points_.back()[0] < window.from.t) return false;
    if (step < kShortestStep || nodes_.size() >= kMostNodes) throw std::runtime_error(kLost);
    if (is_flat(points_.back())) {
      if (cross_flat(window)) return true;
      direction = tangent(points_.back());
      step = kLongestStep;
    }
    const Vector from = points_.back();
    const std::optional<Vector> to = project(moved(from, step, direction), direction);
    const Vector ahead = to ? tangent(*to) : Vector{};
    const double chord = to ? norm(moved(*to, -1, from)) : kNaN;
    if (dot(ahead, direction) > kLeastCosine && step > kLeastCosine * chord) {
      add_node(*to, false);
      direction = ahead;
      step = std::min(kStepGrowth * step, kLongestStep);
    } else {
      step /= 2;
    }
  }
  return true;
}

Vector TracedCurve::point(double t, double pi) const {
  const auto after = std::ranges::lower_bound(nodes_.begin() + 1, nodes_.end() - 1, t, {}, &Node::t);
  const auto i = static_cast<std::size_t>(after - nodes_.begin());
  if (points_[i] == points_[i - 1]) return points_[i];
  const Vector chord = moved(points_[i], -1, points_[i - 1]);
  const Vector guess = moved(points_[i - 1], (t - nodes_[i - 1].t) / (nodes_[i].t - nodes_[i - 1].t), chord);
  if (flat_[i]) {
    const Vector y = at_same_snr(guess);
    return std::isnan(pi) ? y : with_pi(state_at(y), y[0], pi);
  }
  const std::optional<Vector> y = project(guess, chord);
  if (!y) throw std::runtime_error(kLost);
  return *y;
}

double TracedCurve::control(double t) const { return std::exp(log_pi(state_at(point(t, kNaN)), 0)); }

State TracedCurve::state(double t, double pi) const { return state_at(point(t, pi)); }

/// A rising branch has an even number of unstable directions, and none if each class is stable while X is held.
bool TracedCurve::may_be_stable(double t) const {
  const Vector y = point(t, kNaN);
  const State here = state_at(y);
  const State beyond = state_at(moved(y, kDifference, {0, 1, 1}));
  const double noise = equations().accuracy();
  return log_pi(beyond, 0) + noise > log_pi(here, 0) && log_pi(beyond, 1) + noise > log_pi(here, 1);
}

}  // namespace spinodal
