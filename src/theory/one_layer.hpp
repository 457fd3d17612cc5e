#pragma once

#include "theory/diagram.hpp"

namespace spinodal {

/// The fixed points of a model without hidden layers: against alpha if the matrix is known, and otherwise against pi.
Diagram one_layer_diagram(const Parameters& parameters);

}  // namespace spinodal
