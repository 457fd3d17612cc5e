#pragma once

#include <stop_token>

#include "learn/gibbs/draws.hpp"

namespace spinodal::gibbs {

/// The Gaussian law of each column v of a factor, given the other factor and the data design v + noise. Its precision
/// is data_precision design^T design + prior_precision, over the rows that are seen.
struct Conditional {
  const Matrix& design;
  const Matrix& seen;   ///< 1 or 0 for each entry of the data; empty if all are seen
  const Matrix& slope;  ///< of the log density at the present values, which keeps more digits than its mean would
  double data_precision;
  double prior_precision;
  bool zeros_stay = false;  ///< only the non-zero values are variables
};

/// Redraws all the variables of each column at once. False if a precision cannot be factored. Throws Interruption.
bool redraw_jointly(const Conditional& conditional, Matrix& values, Draws& draws, const std::stop_token& stop);

}  // namespace spinodal::gibbs
