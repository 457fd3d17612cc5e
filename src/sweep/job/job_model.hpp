#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "sweep/job/document.hpp"
#include "sweep/job/grid.hpp"

namespace spinodal::sweep {

/// The nodes that give [model] keys, by the keys' own names: layer2.width is layer2_width.
using ModelNodes = std::map<std::string, const Node*>;

/// The [model] keys of a table that may also have the keys in `others`. Throws InputError for any further one.
ModelNodes model_nodes(const Node& table, std::string_view title, const std::vector<std::string>& others = {});

/// The number of hidden layers that these keys speak of.
std::size_t hidden_layers_of(const ModelNodes& nodes);

/// The most points that model_grid() can have.
double count_points(const ModelNodes& nodes);

/// The grid of these keys and the defaults of the rest, with their combinations checked. Throws InputError, at the
/// place of `table` unless one key is to blame.
Grid model_grid(const ModelNodes& nodes, const Node& table, std::size_t hidden_layers);

/// Throws InputError if that many `things` are more than a job may have, or than `memory` bytes can hold. It comes
/// before any axis is made, which for a vast range would itself take long.
void require_within_limit(double count, std::string_view things, const Node& table, double memory);

}  // namespace spinodal::sweep
