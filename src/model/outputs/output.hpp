#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "model/channel.hpp"
#include "numerics/quadrature.hpp"

namespace spinodal {

/// An activation of a kind that a user can define. Its y takes a few values, or is a count.
class DiscreteOutput {
 public:
  explicit DiscreteOutput(ActivationParameters definition) : definition_(std::move(definition)) {}
  virtual ~DiscreteOutput() = default;

  const ActivationParameters& definition() const { return definition_; }

  virtual bool even() const { return false; }

  /// As Activation's.
  virtual double draw(double u, double chance) const = 0;
  virtual bool reaches(double y) const = 0;
  virtual Evidence evidence(double y, double omega, double t) const = 0;

  /// A bound on the Fisher information of y about u, on average over u ~ N(0, t). Infinite unless y is random.
  virtual double most_information(double /*t*/) const { return kInfinity; }

  /// g^2, the variance of z and log Z_out, averaged as in a ChannelRisk whose entries are all seen.
  virtual Integrands averages(const std::vector<Noise>& noises, double q, double v) const = 0;

 private:
  ActivationParameters definition_;
};

std::shared_ptr<const DiscreteOutput> make_steps(const ActivationParameters& definition);
std::shared_ptr<const DiscreteOutput> make_logistic(const ActivationParameters& definition);
std::shared_ptr<const DiscreteOutput> make_poisson(const ActivationParameters& definition);

/// Standard deviations past which an edge is not felt. An edge far out may be all that tells of z, so they are many.
inline constexpr double kEdgeReach = 16;

/// The mean over omega ~ N(0, q) of a ChannelRisk's integrands, which change near the ascending `edges`, on the scale
/// of each of the `widths`. They get omega as an origin and an offset, so that any width is resolved. If they are
/// `even`, half the line is enough.
Integrands mean_over_omega(const std::vector<double>& edges, const std::vector<double>& widths, double q, bool even,
                           const std::function<Integrands(double origin, double offset)>& f);

}  // namespace spinodal
