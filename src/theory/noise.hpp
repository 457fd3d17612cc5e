#pragma once

#include "spinodal/parameters.hpp"

namespace spinodal {

/// How many layers in a row, from Y inward, have no noise. For Y it is enough that some of its entries have none,
/// whether those are called plain or outlying. A random activation is a noise.
std::size_t noiseless_layers(const Parameters& parameters);

/// Whether the thresholds are where exact recovery sets in, and not the last jumps. That needs noiseless entries in Y
/// and no noise within. Beside noisy entries, they must also reach the counting bound somewhere along the key.
bool thresholds_are_exact(const Parameters& parameters, bool counting_bound_is_reached);

/// The model in which the least noisy entries of Y have no noise.
Parameters without_least_noise(Parameters parameters);

}  // namespace spinodal
