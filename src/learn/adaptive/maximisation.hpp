#pragma once

#include <span>

#include "learn/adaptive/chain.hpp"

// The maximisation step of stochastic EM. Each parameter is drawn toward the pool of its kind, so that data which
// follow the plain model get the plain model back.
namespace spinodal::adaptive {

/// Which parameters may move, and which may differ from their kin.
struct Freedom {
  bool details = true;     ///< the densities, the centres, the shapes, and each row's own noise
  double least_noise = 0;  ///< of a typical row, as a share of the power

  // Whatever gets less noise gets more weight, is explained better, and gets still less. These two set bounds to that.
  double least_noise_shape = 4;
  bool quiet_rows = false;  ///< no row has less noise than the median one, and otherwise than the mean
};

/// `log_units` has the log of the variance that each row was divided by.
void maximise(Chain& chain, const Freedom& freedom, std::span<const double> log_units);

}  // namespace spinodal::adaptive
