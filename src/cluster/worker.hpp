#pragma once

#include "cluster/pacing.hpp"
#include "cluster/world.hpp"

namespace spinodal::cluster {

/// The part of every rank but 0: computes the master's tasks until it is dismissed. Throws if the master falls silent.
void run_worker(World& world, Compute compute, const Heartbeat& heartbeat = {});

}  // namespace spinodal::cluster
