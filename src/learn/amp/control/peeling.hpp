#pragma once

#include <vector>

#include "learn/amp/control/initializer.hpp"
#include "learn/method.hpp"

namespace spinodal::amp {

/// The one-layer model that stands in for each level: its input gets the nearest independent prior.
std::vector<Parameters> stand_ins(const Parameters& model);

/// Learns layer by layer from the outside in. Each level is a one-layer problem whose data are the estimated input of
/// the level outside it. The graph is borrowed.
std::unique_ptr<Initializer> peeling(const FactorGraph& graph, const MakeLearner& one_layer);

}  // namespace spinodal::amp
