#pragma once

#include "model/key.hpp"

namespace spinodal {

/// The settings that several algorithms share. Each algorithm chooses its own defaults.

inline Key steps_key(double fallback) {
  return {"steps", "the most steps to take", Key::Kind::integer, {1, 1e9, true, true}, fallback};
}

inline Key tolerance_key(double fallback) {
  return {"tolerance", "stop once a step changes the estimate by less than this; 0 takes every step", Key::Kind::number,
          kNonNegative, fallback};
}

inline Key damping_key(double fallback) {
  return {"damping", "the share of each update that is applied; 1 is no damping", Key::Kind::number, kShare, fallback};
}

inline Key overlap_key() {
  return {"overlap", "the overlap of an informed start with the truth, as a share of the second moment",
          Key::Kind::number, kShare, 1.0};
}

inline Key learn_key() {
  return {"learn", "estimate rho, delta and the scale from the data", Key::Kind::flag, {0, 1, true, true}, 0.0};
}

}  // namespace spinodal
