#pragma once

namespace spinodal::student {

/// An estimate of X, F or Z, as gain times the truth plus a rest that is uncorrelated with it. These carry what m and q
/// do, but give the error without a cancellation.
struct Overlaps {
  double power = 1;  ///< Q, of the truth
  double gain = 0;   ///< m / Q
  double rest = 0;   ///< the mean square q - m^2 / Q
  double v = 0;      ///< beta times the variance within a state
  double w = 0;      ///< the variance between states

  double m() const { return gain * power; }
  double q() const { return gain * m() + rest; }
  double error() const { return power * (1 - gain) * (1 - gain) + rest; }

  /// Q - m^2 / q, which is the error once a scale is fitted.
  double rescaled_error() const { return q() > 0 ? power * rest / q() : power; }
};

/// Of omega, for Z = F X / sqrt(R). Only a known F goes with a w.
inline Overlaps product(const Overlaps& x, const Overlaps& f, double beta) {
  return {.power = x.power * f.power,
          .gain = x.gain * f.gain,
          .rest = x.rest * f.q() + x.gain * x.m() * f.rest,
          .v = f.q() * x.v + f.v * x.q() + f.v * x.v / beta,
          .w = f.q() * x.w};
}

}  // namespace spinodal::student
