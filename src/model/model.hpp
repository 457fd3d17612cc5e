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

/// What the keys name, be it built in or defined.
Prior x_prior_of(const Parameters& parameters);
Prior f_prior_of(const Parameters& parameters);
Activation activation_of(const Parameters& parameters);

/// The same model, with the keys saying all that they can: a mixture's point mass at 0 counts toward `rho` or `f_rho`,
/// and a Gaussian of variance 1 is the built-in one, with an `x_mean`.
Parameters plainest(Parameters parameters);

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

/// Of an entry of a layer's input.
struct InputPower {
  double total;
  double of_mean;  ///< the mean square of its mean over the samples
};

/// For each layer from Y inward, so that the last is X.
std::vector<InputPower> input_powers(const Parameters& parameters);

/// The errors that are left with the priors and any copy of F, but without Y. What a mean of the input adds to each row
/// of Z counts as known (docs/models.md, "An X with a mean").
Errors errors_without_data(const Parameters& parameters);

/// The mean squares of an entry of X, F and Z: the errors of the estimate 0.
Errors second_moments(const Parameters& parameters);

}  // namespace spinodal
