#pragma once

#include <string>

#include "theory/diagram.hpp"

namespace spinodal {

/// The key that a model's diagram runs along: alpha if every matrix is known, since then nothing depends on pi, and
/// otherwise pi.
std::string control_key(const Parameters& parameters);
double control_value(const Parameters& parameters);

/// All the fixed points of a model along its control, whose own value is ignored. Throws std::runtime_error.
Diagram make_diagram(const Parameters& parameters);

/// The control above which the data tell something about the factors; NaN if they always do.
double detection_bound(const Parameters& parameters);

/// The control above which, once the least noise is 0, the real numbers in Y outnumber the real unknowns.
double counting_bound(const Parameters& parameters);

}  // namespace spinodal
