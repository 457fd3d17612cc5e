#pragma once

#include <cstdint>
#include <vector>

#include "theory/diagram.hpp"

namespace spinodal {

// The theory of a model with hidden layers. Each function throws std::runtime_error if it fails.

/// The fixed points against alpha if every matrix is known, and otherwise against pi.
Diagram layered_diagram(const Parameters& parameters);

/// Whether the data tell nothing at the least control.
bool has_trivial_state(const Parameters& parameters);

/// As evolve().
std::vector<Errors> evolve_layers(const Parameters& parameters, double overlap, std::int64_t steps, double tolerance);

}  // namespace spinodal
