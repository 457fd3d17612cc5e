#pragma once

#include "model/prior.hpp"
#include "model/student/penalty.hpp"
#include "theory/student/overlaps.hpp"

namespace spinodal::student {

/// An entry hears exp(beta (B x - A x^2 / 2)), with B = M x0 + sqrt(S) xi, and a further sqrt(U) zeta between states.
struct Fields {
  double m = 0;
  double s = 0;
  double a = 0;
  double u = 0;

  Fields operator+(const Fields& more) const { return {m + more.m, s + more.s, a + more.a, u + more.u}; }
};

/// Means over the teacher's entry and B.
struct FactorAverages {
  Overlaps overlaps;   ///< NaN if the student's measure cannot be normalised
  double slope2 = 0;   ///< kappa: the square of d <estimate> / dB
  double within2 = 0;  ///< <c^2>
  double entropy = 0;  ///< as in Potential
  double cost = 0;     ///< likewise, without a sphere's
  double zero = 0;     ///< likewise; only without breaking
  double complexity = 0;
};

/// `near_gain` is a guess at the gain that comes out, which saves work. The teacher has mean zero.
FactorAverages factor_averages(const Prior& teacher, const Penalty& penalty, const Fields& fields, double p,
                               double near_gain);

}  // namespace spinodal::student
