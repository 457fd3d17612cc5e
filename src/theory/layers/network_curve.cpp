#include "theory/layers/network_curve.hpp"

#include <Eigen/Core>
#include <Eigen/LU>
#include <algorithm>
#include <cmath>
#include <numeric>
#include <stdexcept>
#include <utility>

namespace spinodal {
namespace {

using Vector = Eigen::VectorXd;
using Square = Eigen::MatrixXd;

constexpr double kLongestStep = 2;
constexpr double kLongestStepInFeatures = 0.25;  ///< of a log snr within kFeatures of 0, where priors change shape
constexpr double kFeatures = 12;
constexpr double kShortestStep = 1e-9;
constexpr double kStepGrowth = 1.5;
constexpr double kLeastCosine = 0.99;  ///< between the tangents at the ends of a step, and its chord
constexpr std::size_t kMostPoints = 20000;

constexpr double kDifference = 1e-4;  ///< step of the central differences
constexpr int kMostCorrections = 24;
constexpr int kCorrectionsPerJacobian = 6;
constexpr double kSolved = 1e-12;
constexpr double kNearlySolved = 1e-7;  ///< good enough where the seams of the tables allow no better
constexpr double kBlur = 1e-7;

constexpr int kMostSteps = 500;  ///< of plain state evolution, before it is followed in leaps
constexpr double kSettled = 1e-7;
constexpr int kMostLeaps = 4000;
constexpr double kLongestLeap = 1e8;  ///< in steps
constexpr double kLongestMove = 0.5;  ///< of the log snrs, in a leap

constexpr const char* kLost = "lost the curve of fixed points of the hidden layers";

Vector as_vector(const std::vector<double>& values) {
  return Eigen::Map<const Vector>(values.data(), static_cast<Eigen::Index>(values.size()));
}

std::vector<double> as_point(const Vector& y) { return {y.begin(), y.end()}; }

/// The change of each log snr in one step.
Vector residual(const Network& network, const Vector& y) {
  const Eigen::Index n = y.size() - 1;
  return as_vector(network.step({y.begin(), y.end() - 1}, std::exp(y[n]))) - y.head(n);
}

/// The residual's Jacobian, with `normal` as its last row.
Square bordered_jacobian(const Network& network, const Vector& y, const Vector& normal) {
  const Eigen::Index n = y.size() - 1;
  Square jacobian(n + 1, n + 1);
  for (Eigen::Index k = 0; k <= n; ++k) {
    const Vector offset = kDifference * Vector::Unit(n + 1, k);
    jacobian.col(k).head(n) = (residual(network, y + offset) - residual(network, y - offset)) / (2 * kDifference);
  }
  jacobian.row(n) = normal;
  return jacobian;
}

/// Newton's method, within the plane through y that has the given normal.
std::optional<Vector> project(const Network& network, Vector y, const Vector& normal) {
  Eigen::PartialPivLU<Square> jacobian;
  Vector miss = Vector::Zero(y.size());
  for (int i = 0;; ++i) {
    miss.head(y.size() - 1) = residual(network, y);
    if (miss.norm() < (i == kMostCorrections ? kNearlySolved : kSolved)) return y;
    if (i == kMostCorrections) return std::nullopt;
    if (i % kCorrectionsPerJacobian == 0) jacobian.compute(bordered_jacobian(network, y, normal));
    const Vector correction = jacobian.solve(miss);
    if (!(correction.norm() < kLongestStep)) return std::nullopt;
    y -= correction;
  }
}

Vector along_control(Eigen::Index size) { return Vector::Unit(size, size - 1); }

/// The unit tangent that goes on in the direction `before`.
Vector tangent(const Network& network, const Vector& y, const Vector& before) {
  const Vector direction = bordered_jacobian(network, y, before).partialPivLu().solve(along_control(y.size()));
  return direction.normalized();
}

double longest_step(const Vector& y, const Vector& direction) {
  double longest = kLongestStep;
  for (Eigen::Index k = 0; k + 1 < y.size(); ++k) {
    if (std::abs(y[k]) < kFeatures) longest = std::min(longest, kLongestStepInFeatures / std::abs(direction[k]));
  }
  return longest;
}

/// rate - J, for the Jacobian J of the residual in the log snrs.
Square shifted_jacobian(const Network& network, const Vector& y, double rate) {
  const Eigen::Index n = y.size() - 1;
  return rate * Square::Identity(n, n) - bordered_jacobian(network, y, along_control(n + 1)).topLeftCorner(n, n);
}

/// A step's Jacobian has no negative entry, so no mode grows as fast as `rate` exactly if (rate - J) v = 1 has a
/// positive solution.
bool grows_slower(const Eigen::PartialPivLU<Square>& shifted) {
  const Vector v = shifted.solve(Vector::Ones(shifted.rows()));
  return v.minCoeff() > 0;
}

/// Follows a slow drift to its end by implicit steps, each of which stands for `leap` plain ones.
Vector glide(const Network& network, Vector y) {
  double leap = 1;
  for (int i = 0; i < kMostLeaps; ++i) {
    const Vector drift = residual(network, y);
    if (drift.norm() < kSolved) break;
    const Eigen::PartialPivLU<Square> shifted(shifted_jacobian(network, y, 1 / leap));
    const Vector move = shifted.solve(drift);
    if (!grows_slower(shifted) || move.norm() > kLongestMove) {
      leap /= 4;
      continue;
    }
    y.head(move.size()) += move;
    if (leap == kLongestLeap && move.norm() < kSettled) break;
    leap = std::min(leap * (move.norm() < kLongestMove / 2 ? 2 : 1), kLongestLeap);
  }
  return y;
}

}  // namespace

std::optional<NetworkPoint> settle(const Network& network, LogSnrs snrs, double control) {
  bool settled = false;
  for (int i = 0; i < kMostSteps && !settled; ++i) {
    const LogSnrs before = std::exchange(snrs, network.sweep(network.state(snrs), control));
    settled = (as_vector(snrs) - as_vector(before)).norm() < kSettled;
  }
  snrs.push_back(std::log(control));
  const Vector y = settled ? as_vector(snrs) : glide(network, as_vector(snrs));
  const std::optional<Vector> fixed = project(network, y, along_control(y.size()));
  return fixed ? std::optional(as_point(*fixed)) : std::nullopt;
}

double knowledge(const NetworkPoint& point) { return std::accumulate(point.begin(), point.end() - 1, 0.0); }

NetworkCurve::NetworkCurve(std::shared_ptr<const Network> network, const NetworkPoint& start)
    : network_(std::move(network)) {
  follow(start);
  if (knowledge(points_.back()) < knowledge(points_.front())) std::ranges::reverse(points_);
  double t = 0;
  for (std::size_t i = 0; i < points_.size(); ++i) {
    if (i > 0) t += (as_vector(points_[i]) - as_vector(points_[i - 1])).norm();
    nodes_.push_back({t, std::exp(points_[i].back()), kBlur});
  }
}

void NetworkCurve::follow(const NetworkPoint& start) {
  const double edge = std::abs(start.back());  // of the log control, whose range is symmetric
  Vector y = as_vector(start);
  const Eigen::Index n = y.size() - 1;
  Vector direction = tangent(*network_, y, -y[n] / edge * along_control(y.size()));
  points_ = {start};
  double step = kLongestStepInFeatures;
  while (step > kShortestStep && points_.size() < kMostPoints) {
    step = std::min(step, longest_step(y, direction));
    std::optional<Vector> next = project(*network_, y + step * direction, direction);
    const Vector ahead = next ? tangent(*network_, *next, direction) : Vector::Zero(y.size());
    const bool smooth = ahead.dot(direction) > kLeastCosine && step > kLeastCosine * (*next - y).norm();
    const bool leaves = smooth && std::abs((*next)[n]) >= edge;
    if (leaves) {
      const double share = (std::copysign(edge, (*next)[n]) - y[n]) / ((*next)[n] - y[n]);
      next = project(*network_, y + share * (*next - y), along_control(y.size()));
    }
    if (!smooth || !next) {
      step /= 2;
      continue;
    }
    points_.push_back(as_point(*next));
    if (leaves) return;
    y = *next;
    direction = ahead;
    step *= kStepGrowth;
  }
  throw std::runtime_error(kLost);
}

NetworkPoint NetworkCurve::point(double t) const {
  const auto after = std::ranges::lower_bound(nodes_.begin() + 1, nodes_.end() - 1, t, {}, &Node::t);
  const auto i = static_cast<std::size_t>(after - nodes_.begin());
  const Vector from = as_vector(points_[i - 1]);
  const Vector chord = as_vector(points_[i]) - from;
  const double share = (t - nodes_[i - 1].t) / (nodes_[i].t - nodes_[i - 1].t);
  const std::optional<Vector> y = project(*network_, from + share * chord, chord.normalized());
  if (!y) throw std::runtime_error(kLost);
  return as_point(*y);
}

double NetworkCurve::control(double t) const { return std::exp(point(t).back()); }

Errors NetworkCurve::errors(double t, double /*control*/) const {
  return network_->errors(network_->state(snrs_of(point(t))));
}

double NetworkCurve::free_entropy(double t, double control) const {
  return network_->free_entropy(snrs_of(point(t)), control);
}

/// On the long branches at a constant control the slowest mode neither grows nor decays, to rounding.
bool NetworkCurve::may_be_stable(double t) const {
  constexpr double kMargin = 1e-4;
  return grows_slower(shifted_jacobian(*network_, as_vector(point(t)), kMargin).partialPivLu());
}

}  // namespace spinodal
