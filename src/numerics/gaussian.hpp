#pragma once

#include <cmath>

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

/// The probabilities of two alternatives, each to full relative precision.
struct Split {
  double first;
  double second;
  double log_total;  ///< of the two weights

  double mean(double if_first, double if_second) const { return first * if_first + second * if_second; }
};

/// From the logs of their weights.
inline Split split_by(double log_first, double log_second) {
  const double ratio = std::exp(-std::abs(log_first - log_second));
  const double larger = 1 / (1 + ratio);
  return log_first > log_second ? Split{larger, ratio * larger, log_first + std::log1p(ratio)}
                                : Split{ratio * larger, larger, log_second + std::log1p(ratio)};
}

/// N(t, 1) cut down to positive values. Every member keeps its relative precision for any finite t.
struct PositivePart {
  double log_mass;         ///< log Phi(t)
  double log_scaled_mass;  ///< log Phi(t) + t^2 / 2
  double shift;            ///< mean - t = phi(t) / Phi(t)
  double mean;
  double variance;
};

PositivePart positive_part(double t);

/// N(0, 1) cut down to an interval. Every member keeps its digits, however narrow or far out the interval is.
struct CutNormal {
  double log_mass;
  double mean;
  double variance;
  double narrowing;  ///< 1 - variance
};

/// One end may be infinite. The width is given too, since the ends of a narrow interval far out cannot tell it.
CutNormal cut_normal(double low, double high, double width);

}  // namespace spinodal
