#pragma once

#include "learn/amp/graph.hpp"

namespace spinodal::amp {

/// From the copies and the priors, or from near the truth where the start is informed and that is nearer.
Starts plain_starts(const FactorGraph& graph);

}  // namespace spinodal::amp
