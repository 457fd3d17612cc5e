#pragma once

#include "spinodal/parameters.hpp"

namespace spinodal {

/// The control above which, without noise in the hidden layers, each layer's output holds more real numbers than are
/// unknown within it (docs/layers.md, "Prediction").
double layered_counting(const Parameters& parameters);

/// Where a noiseless layer gives out exactly as many real numbers as it takes in, its fixed points form a continuum.
/// Such a tie counts as too few, so this narrows the layers by a few parts in a million. Any other model is unchanged.
Parameters without_ties(Parameters parameters);

/// The model with each layer narrower by that share than it was, relative to the one within it.
Parameters narrowed(Parameters parameters, double share);

}  // namespace spinodal
