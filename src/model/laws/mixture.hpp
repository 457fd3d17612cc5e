#pragma once

#include <vector>

#include "model/law.hpp"
#include "spinodal/parameters.hpp"

namespace spinodal {

/// A user's mixture of Gaussians and point masses. The order of its parts, parts without weight and parts that are
/// given twice leave no trace.
class MixtureLaw final : public Law {
 public:
  /// For lists of one length, or no means, and weights with a positive sum.
  explicit MixtureLaw(const Mixture& mixture);

  double mean() const override { return mean_; }
  double second_moment() const override { return second_moment_; }
  bool symmetric() const override;
  double sample(double u) const override;
  Tilted tilt(double a, double b) const override;
  std::vector<Part> parts() const override { return parts_; }

 private:
  std::vector<Part> parts_;
  std::vector<double> log_weights_;
  double mean_ = 0;
  double second_moment_ = 0;
};

}  // namespace spinodal
