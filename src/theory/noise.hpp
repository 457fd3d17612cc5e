#pragma once

#include "spinodal/parameters.hpp"

namespace spinodal {

/// How many layers in a row, from Y inward, have no noise. For Y it is enough that some of its entries have none,
/// whether those are called plain or outlying.
std::size_t noiseless_layers(const Parameters& parameters);

/// Whether exact recovery is conceivable. The thresholds are then where it sets in.
inline bool noiseless(const Parameters& parameters) { return noiseless_layers(parameters) > parameters.layers.size(); }

/// The model in which the least noisy entries of Y have no noise.
Parameters without_least_noise(Parameters parameters);

}  // namespace spinodal
