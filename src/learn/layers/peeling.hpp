#pragma once

#include <vector>

#include "learn/layers/level.hpp"

namespace spinodal::amp {

struct Peeled {
  std::vector<LevelStart> starts;
  std::int64_t steps = 0;
};

/// The one-layer model that stands in for each level: its input gets the nearest independent prior.
std::vector<Parameters> stand_ins(const Parameters& model);

/// Learns layer by layer from the outside in. Each level is a one-layer problem whose data are the estimated input of
/// the level outside it. Throws Interruption.
Peeled peel(const Lesson& lesson, const std::vector<Level>& levels, const Method& one_layer);

}  // namespace spinodal::amp
