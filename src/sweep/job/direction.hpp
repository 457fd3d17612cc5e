#pragma once

#include <optional>
#include <string>

#include "sweep/job/document.hpp"
#include "sweep/job/grid.hpp"

namespace spinodal::sweep {

/// Whether the problem gets easier as a key or a variable rises over a range: as the table's `easier` says; or by the
/// key's own convention; or else by that of the keys that move with it. Nothing if those do not agree. Throws
/// InputError.
std::optional<bool> read_direction(const Node& table, const Grid& grid, const std::string& name, double from,
                                   double to);

}  // namespace spinodal::sweep
