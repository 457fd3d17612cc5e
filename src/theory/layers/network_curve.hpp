#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "theory/curve.hpp"
#include "theory/layers/network.hpp"

namespace spinodal {

/// A network's LogSnrs, and then the logarithm of the control.
using NetworkPoint = std::vector<double>;

/// The fixed point at that control which iteration from `snrs` leads to, polished by Newton's method.
std::optional<NetworkPoint> settle(const Network& network, LogSnrs snrs, double control);

/// Fixed points against arc length, followed from one at an end of the control's range until they leave that range.
class NetworkCurve final : public Curve {
 public:
  /// Throws std::runtime_error if it loses the curve.
  NetworkCurve(std::shared_ptr<const Network> network, const NetworkPoint& start);

  /// From the end at which less is known. The first and the last are at an end of the range.
  const std::vector<NetworkPoint>& points() const { return points_; }
  const std::vector<Node>& nodes() const { return nodes_; }  ///< one for each point

  double control(double t) const override;
  Errors errors(double t, double control) const override;
  double free_entropy(double t, double control) const override;
  bool may_be_stable(double t) const override;

 private:
  void follow(const NetworkPoint& start);
  NetworkPoint point(double t) const;

  std::shared_ptr<const Network> network_;
  std::vector<NetworkPoint> points_;
  std::vector<Node> nodes_;
};

inline LogSnrs snrs_of(const NetworkPoint& point) { return {point.begin(), point.end() - 1}; }

/// How much a point knows: of two at one control, the one with the smaller errors has more.
double knowledge(const NetworkPoint& point);

}  // namespace spinodal
