#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/key.hpp"
#include "sweep/job/document.hpp"
#include "sweep/job/grid.hpp"

// Checked values from the nodes of a job. Each function throws an InputError with the node's place.
namespace spinodal::sweep {

/// Refuses anything but a table with some of these keys. `title` is as in "[trials]".
void require_keys(const Node& table, std::string_view title, const std::vector<std::string>& known);

/// The key of a table, which `example` shows how to add if it is missing.
const Node& required(const Node& table, std::string_view title, std::string_view key, std::string_view example);

/// The formula of a number in quotes, unless it is a constant, which counts as that number.
std::optional<Formula> read_formula(const Node& node, const Key& key);

/// One value of a key.
Value read_value(const Node& node, const Key& key);
double read_number(const Node& node, const Key& key);
bool read_flag(const Node& node);
std::string read_text(const Node& node);

/// A string, or a list of at least one.
std::vector<const Node*> read_texts(const Node& node);

/// Whether the node is a list or a range, rather than one value.
bool is_series(const Node& node);

/// The most values that read_axis() can give. It is known before any is made, so that a vast range is refused at once.
double count_values(const Node& node, const Key& key);

/// The values of a number, a word, a range, or a list of those.
Axis read_axis(const Node& node, const Key& key);

}  // namespace spinodal::sweep
