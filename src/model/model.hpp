#pragma once

#include <vector>

#include "model/channel.hpp"
#include "model/prior.hpp"
#include "spinodal/parameters.hpp"

namespace spinodal {

/// Rows of Y that share a channel. The student knows the class of each row.
struct RowClass {
  double share;
  Channel channel;
};

/// The three functions that a problem consists of.
struct Model {
  explicit Model(const Parameters& parameters);

  Prior x_prior;
  Prior f_prior;

  /// One class; or, with outliers = "rows" and a share strictly between 0 and 1, the plain rows and the outlying ones.
  std::vector<RowClass> rows;

  /// The channel of a row, given its entry in Observation::noisy_rows.
  const Channel& channel(bool noisy_row) const { return (noisy_row ? rows.back() : rows.front()).channel; }
};

/// The mean squares of an entry of X, F and Z: the errors of the estimate 0.
Errors second_moments(const Parameters& parameters);

}  // namespace spinodal
