#pragma once

#include <cmath>
#include <vector>

#include "model/student/potential.hpp"

namespace spinodal {

/// phi_out(omega) = (1/beta) log E exp(-beta loss(z)) over z ~ N(omega, v / beta), for a student who sees y = +1 and
/// has the loss -log cdf(z / sqrt(delta)). For y = -1, turn the signs of omega and g.
class SignLoss {
 public:
  /// For v > 0. At beta = 1 the entropy costs an integral, and is left out unless it is asked for.
  SignLoss(double delta, double beta, double v, bool with_entropy = false);

  /// Whether each value is a quadrature.
  static bool slow(double delta, double beta);

  Potential operator()(double omega) const;

  std::vector<Bend> bends() const;
  bool parabolic() const { return delta_ == 0 && std::isinf(beta_); }

  /// Of exp(p phi_out) N(omega, variance).
  std::vector<Peak> peaks(double omega, double variance, double p) const;

 private:
  Potential loss(double z) const;
  Potential ground_state(double omega) const;
  Potential integrated(double omega) const;

  double delta_;
  double beta_;
  double v_;
  bool with_entropy_;
};

}  // namespace spinodal
