#pragma once

#include "model/activation.hpp"

namespace spinodal {

/// The posterior of a hidden value u = g(w). It hears w ~ N(omega, t) from the layer that makes it, and
/// exp(-a u^2 / 2 + b u) from the layer that uses it, so it is the outer layer's prior and the inner one's channel.
struct HiddenPosterior {
  double mean;      ///< of u
  double variance;  ///< of u
  double g;         ///< d log Z / d omega
  double h;         ///< -d g / d omega
  double log_fit;   ///< log Z - b^2 / (2 a), which keeps its digits at large a; needs a > 0
};

/// For t > 0 and a >= 0.
HiddenPosterior hidden_posterior(const Activation& activation, double omega, double t, double a, double b);

}  // namespace spinodal
