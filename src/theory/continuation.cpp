// The fixed points solve r(y) = log(T(s, control) / s) = 0, for y = (log s, log control). That is one equation fewer
// than there are unknowns, so Newton's method adds a plane: the Jacobian of r is bordered with the plane's normal.

#include "theory/continuation.hpp"

#include <Eigen/Core>
#include <Eigen/LU>
#include <algorithm>
#include <cmath>

namespace spinodal {
namespace {

using Vector = Eigen::VectorXd;
using Square = Eigen::MatrixXd;
using Factors = Eigen::PartialPivLU<Square>;

constexpr double kLongestStep = 2;
constexpr double kUsualStep = 0.25;  ///< also the longest of a log snr within kFeatures of 0, where priors change shape
constexpr double kFeatures = 12;
constexpr double kShortestStep = 1e-9;
constexpr double kStepGrowth = 1.5;
constexpr double kLeastCosine = 0.99;  ///< between the tangents at the ends of a step, and its chord
constexpr double kLeastUnit = 1e-4;    ///< of a coordinate, in measuring lengths and angles
constexpr std::size_t kMostPoints = 20000;

constexpr double kDifference = 1e-4;  ///< step of the central differences
constexpr int kMostCorrections = 24;
constexpr double kSolved = 1e-15;
constexpr double kLastCorrection = 1e-12;

/// Where Newton's method stalls, these are good enough: a residual at rounding, or a hop across a seam of the tables.
constexpr double kRounding = 1e-13;
constexpr double kSeamCorrection = 1e-6;
constexpr double kRoughnessFactor = 100;  ///< of the residual there, and of the least uncertainty of a node

constexpr int kMostIterations = 500;  ///< of plain state evolution, before implicit steps take over
constexpr double kSettled = 1e-7;
constexpr int kMostImplicitSteps = 4000;
constexpr double kLongestTime = 1e10;  ///< of an implicit step, in iterations
constexpr double kLongestMove = 0.5;   ///< of the log snrs, in an implicit step

Vector as_vector(const std::vector<double>& values) {
  return Eigen::Map<const Vector>(values.data(), static_cast<Eigen::Index>(values.size()));
}

std::vector<double> as_list(const Vector& y) { return {y.begin(), y.end()}; }

Vector along_control(const Vector& y) { return Vector::Unit(y.size(), y.size() - 1); }

/// r(y), and then a 0.
Vector residual(const System& system, const Vector& y) {
  const auto n = static_cast<std::size_t>(y.size() - 1);
  const std::vector<double> next = system.step({y.data(), n}, std::exp(y[y.size() - 1]));
  Vector r = Vector::Zero(y.size());
  for (std::size_t k = 0; k < n; ++k) r.data()[k] = std::log(next[k] / std::exp(y.data()[k]));
  return r;
}

Square bordered_jacobian(const System& system, Vector y, const Vector& normal) {
  Square jacobian(y.size(), y.size());
  for (Eigen::Index k = 0; k < y.size(); ++k) {
    const double centre = y[k];
    const double above = y[k] = centre + kDifference;
    jacobian.col(k) = residual(system, y);
    y[k] = centre - kDifference;
    jacobian.col(k) = (jacobian.col(k) - residual(system, y)) / (above - y[k]);
    y[k] = centre;
  }
  jacobian.row(y.size() - 1) = normal;
  return jacobian;
}

/// Newton's method, within the plane through y that has the given normal. The inverse of the bordered Jacobian is
/// kept while it serves, and one from nearby may be given.
std::optional<Vector> project(const System& system, Vector y, const Vector& normal, Square inverse = {}) {
  Vector correction(y.size());
  double before = 0;  // the size of the correction before this one
  bool fresh = false;
  for (int i = 0; i < kMostCorrections; ++i) {
    const Vector miss = residual(system, y);
    if (miss.norm() < kSolved) return y;
    if (inverse.size() > 0) correction.noalias() = inverse.lazyProduct(miss);
    const bool slow = inverse.size() == 0 || (i > 0 && correction.norm() > before / 4);
    const bool on_seam = before < kSeamCorrection && miss.norm() < kRoughnessFactor * system.roughness();
    if (slow && fresh && (miss.norm() < kRounding || on_seam)) return y;
    if (slow) {
      inverse = Factors(bordered_jacobian(system, y, normal)).inverse();
      correction.noalias() = inverse.lazyProduct(miss);
    }
    fresh = slow;
    const double size = correction.norm();
    if (!(size < kLongestStep)) return std::nullopt;
    y -= correction;
    if (size * (slow ? 1 : size / before) < kLastCorrection) return y;  // the next correction would be that small
    before = size;
  }
  return std::nullopt;
}

/// The curve at one of its points.
struct Tangent {
  Square inverse;      ///< of the bordered Jacobian
  Vector direction;    ///< on the side that the normal points to
  bool orientation;    ///< the sign of the determinant, which changes only if a step has slipped onto another curve
  double uncertainty;  ///< of the log control
};

Tangent tangent(const System& system, const Vector& y, const Vector& normal) {
  const Eigen::Index n = y.size() - 1;
  const Factors jacobian(bordered_jacobian(system, y, normal));
  const Square inverse = jacobian.inverse();
  return {inverse, inverse.col(n), jacobian.determinant() > 0,
          system.roughness() * std::max(kRoughnessFactor, inverse.row(n).head(n).norm())};
}

double longest_step(const Vector& y, const Vector& direction) {
  double longest = kLongestStep;
  for (Eigen::Index k = 0; k + 1 < y.size(); ++k) {
    if (std::abs(y[k]) < kFeatures) longest = std::min(longest, kUsualStep / std::abs(direction[k]));
  }
  return longest;
}

/// rate - J, for the Jacobian J of r in the log snrs.
Factors shifted_jacobian(const System& system, const Vector& y, double rate) {
  const Eigen::Index n = y.size() - 1;
  return Factors(Square(rate * Square::Identity(n, n) - bordered_jacobian(system, y, y).topLeftCorner(n, n)));
}

/// The Jacobian of T has no negative entry, so no mode grows as fast as `rate` exactly if (rate - J) v = 1 has a
/// positive solution.
bool grows_slower(const Factors& shifted) {
  const Vector v = shifted.solve(Vector(Vector::Ones(shifted.rows())));
  return v.minCoeff() > 0;
}

/// Pseudo-transient continuation: follows a slow drift to its end by implicit steps, each of which stands for `time`
/// iterations.
Vector relax(const System& system, Vector y) {
  const Eigen::Index n = y.size() - 1;
  double time = 1;
  for (int i = 0; i < kMostImplicitSteps; ++i) {
    const Vector drift = residual(system, y).head(n);
    if (drift.norm() < kLastCorrection) break;
    const Factors shifted = shifted_jacobian(system, y, 1 / time);
    const Vector move = shifted.solve(drift);
    if (!grows_slower(shifted) || move.norm() > kLongestMove) {
      time /= 4;
      continue;
    }
    y.head(n) += move;
    if (time == kLongestTime && move.norm() < kSettled) break;
    time = std::min(time * (move.norm() < kLongestMove / 2 ? 2 : 1), kLongestTime);
  }
  return y;
}

}  // namespace

std::optional<LogPoint> solve_near(const System& system, const LogPoint& guess, std::size_t held) {
  const Vector y = as_vector(guess);
  const std::optional<Vector> fixed = project(system, y, Vector::Unit(y.size(), static_cast<Eigen::Index>(held)));
  return fixed ? std::optional(as_list(*fixed)) : std::nullopt;
}

std::optional<LogPoint> settle(const System& system, const LogPoint& start) {
  Vector y = as_vector(start);
  bool settled = false;
  for (int i = 0; i < kMostIterations && !settled; ++i) {
    const Vector change = residual(system, y);
    y += change;
    settled = change.norm() < kLastCorrection;
  }
  return solve_near(system, as_list(settled ? y : relax(system, y)), start.size() - 1);
}

// Where some ratios barely feel the control, the curve turns in a hairpin that is far narrower in them than it is long.
// So once the steps get short, each coordinate is measured in units of how far it has lately moved, which rounds the
// turn.
ArcCurve::ArcCurve(std::shared_ptr<const System> system, const Route& route) : system_(std::move(system)) {
  Vector y = as_vector(route.start);
  const Eigen::Index n = y.size() - 1;
  Tangent here =
      tangent(*system_, y, (route.rises ? 1 : -1) * Vector::Unit(n + 1, static_cast<Eigen::Index>(route.coordinate)));
  points_ = {route.start};
  nodes_ = {{0, std::exp(y[n]), here.uncertainty}};
  Vector lately = Vector::Zero(n + 1);
  for (double step = kUsualStep; step > kShortestStep && points_.size() < kMostPoints;) {
    const Vector units = (lately.array() + std::max(kLeastUnit, std::pow(step / kUsualStep, 2))).min(1);
    const auto measured = [&](const Vector& move) -> Vector { return move.cwiseQuotient(units); };
    const Vector direction = here.direction / measured(here.direction).norm();
    const Vector normal = measured(measured(direction)).normalized();
    step = std::min(step, longest_step(y, direction));

    std::optional<Vector> next = project(*system_, y + step * direction, normal);
    const Tangent ahead = next ? tangent(*system_, *next, normal) : here;
    const bool smooth = next && ahead.orientation == here.orientation &&
                        measured(ahead.direction).normalized().dot(measured(direction)) > kLeastCosine &&
                        step > kLeastCosine * measured(*next - y).norm();
    const bool leaves = smooth && std::abs((*next)[n]) >= route.edge;
    if (leaves) {
      const double share = (std::copysign(route.edge, (*next)[n]) - y[n]) / ((*next)[n] - y[n]);
      next = project(*system_, y + share * (*next - y), along_control(y));
    }
    if (!smooth || !next) {
      step /= 2;
      continue;
    }
    points_.push_back(as_list(*next));
    nodes_.push_back({nodes_.back().t + measured(*next - y).norm(), std::exp((*next)[n]), ahead.uncertainty});
    segments_.push_back({as_list(normal), {ahead.inverse.data(), ahead.inverse.data() + ahead.inverse.size()}});
    if (leaves || (route.arrived && route.arrived(points_[points_.size() - 2], points_.back()))) return;
    lately = lately * std::exp(-step) + (*next - y).cwiseAbs();
    y = *next;
    here = ahead;
    step *= kStepGrowth;
  }
  throw LostCurve();
}

void ArcCurve::reverse() {
  std::ranges::reverse(points_);
  std::ranges::reverse(nodes_);
  std::ranges::reverse(segments_);
  const double length = nodes_.front().t;
  for (Node& node : nodes_) node.t = length - node.t;
}

LogPoint ArcCurve::point(double t) const {
  if (t <= 0) return points_.front();
  if (t >= nodes_.back().t) return points_.back();
  const auto i = static_cast<std::size_t>(std::ranges::lower_bound(nodes_, t, {}, &Node::t) - nodes_.begin());
  const double share = (t - nodes_[i - 1].t) / (nodes_[i].t - nodes_[i - 1].t);
  const Vector from = as_vector(points_[i - 1]);
  const Segment& segment = segments_[i - 1];
  const std::optional<Vector> y =
      project(*system_, from + share * (as_vector(points_[i]) - from), as_vector(segment.normal),
              Eigen::Map<const Square>(segment.inverse.data(), from.size(), from.size()));
  if (!y) throw LostCurve();
  return as_list(*y);
}

double ArcCurve::control(double t) const { return std::exp(point(t).back()); }

Errors ArcCurve::errors(double t, double /*control*/) const { return system_->errors(snrs_of(point(t))); }

double ArcCurve::free_entropy(double t, double control) const {
  return system_->free_entropy(snrs_of(point(t)), control);
}

/// Where the control barely moves, the slowest mode neither grows nor decays, to rounding.
bool ArcCurve::may_be_stable(double t) const {
  constexpr double kMargin = 1e-4;
  return grows_slower(shifted_jacobian(*system_, as_vector(point(t)), kMargin));
}

}  // namespace spinodal
