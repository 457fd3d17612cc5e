#pragma once

namespace spinodal {

inline constexpr double kLogSqrtTwoPi = 0.91893853320467274178;

/// The inverse of the standard normal distribution function, for u in (0, 1).
double normal_quantile(double u);

/// log N(x; 0, variance).
double log_normal(double x, double variance);

/// 1 / (1 + exp(-x)), to full relative precision on both sides.
double logistic(double x);

/// log(exp(a) + exp(b)).
double log_add(double a, double b);

/// N(t, 1) cut down to positive values. Every member keeps its relative precision for any finite t.
struct PositivePart {
  double log_mass;         ///< log Phi(t)
  double log_scaled_mass;  ///< log Phi(t) + t^2 / 2
  double shift;            ///< mean - t = phi(t) / Phi(t)
  double mean;
  double variance;
};

PositivePart positive_part(double t);

}  // namespace spinodal
