#pragma once

#include "theory/student/overlaps.hpp"

namespace spinodal::student {

/// The teacher's channel, and the student's loss.
struct Output {
  bool sign = false;
  double delta = 0;  ///< infinite for random labels
  double observed = 1;
  double assumed_delta = 0;
  double beta = 1;
  double p = 0;
};

/// Means over (z, omega) and y, unseen entries included.
struct OutputAverages {
  double m_hat = 0;    ///< d <g> / dz
  double q_hat = 0;    ///< <g>^2
  double w_hat = 0;    ///< Var g
  double chi_hat = 0;  ///< <h>
  double slope2 = 0;   ///< kappa hat: the square of d <g> / d omega
  double within2 = 0;  ///< <h^2>
  double value = 0;    ///< <phi_out>
  double entropy = 0;  ///< as in Potential
  double complexity = 0;
  double z_error = 0;
};

/// For assumed_delta + z.v > 0. Without `with_entropy` that may be left out.
OutputAverages output_averages(const Output& output, const Overlaps& z, bool with_entropy);

}  // namespace spinodal::student
