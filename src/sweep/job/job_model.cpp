#include "sweep/job/job_model.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "model/keys.hpp"
#include "sweep/job/bytes_text.hpp"
#include "sweep/job/fields.hpp"
#include "sweep/job/job.hpp"

namespace spinodal::sweep {
namespace {

/// Of rank 0's memory, for a grid point or a trial without a trace; a little too low.
constexpr double kBytesPerCell = 80;

bool always_an_axis(std::string_view name) {
  return name == "alpha" || name == "rho" || name == "delta" || name == "pi";
}

void add_key(ModelNodes& nodes, const std::string& name, const Node& node) {
  const Key& key = node.blame([&]() -> const Key& { return model_key(name); });
  if (const auto [entry, added] = nodes.emplace(key.name, &node); !added) {
    node.refuse(fmt::format("{} is also given at {}; keep one of them", key.name, entry->second->place));
  }
}

bool matrix_always_known(const Grid& grid) {
  bool known = true;
  visit_landmarks(grid, [&](std::size_t cell) { known = known && known_matrix(grid.parameters(cell)); });
  return known;
}

}  // namespace

ModelNodes model_nodes(const Node& table, std::string_view title, const std::vector<std::string>& others) {
  std::vector<std::string> known = others;
  for (const Key& key : model_keys()) known.push_back(key.name);
  for (const Node& child : table.children) {
    if (child.name.starts_with("layer")) known.push_back(child.name);
  }
  require_keys(table, title, known);

  ModelNodes nodes;
  for (const Node& child : table.children) {
    if (std::ranges::find(others, child.name) != others.end()) continue;
    const bool is_layer = child.name.starts_with("layer") && child.name.find_first_of("_.") == std::string::npos;
    if (is_layer && child.kind == Node::Kind::table) {
      for (const Node& inner : child.children) add_key(nodes, child.name + "." + inner.name, inner);
    } else {
      add_key(nodes, child.name, child);
    }
  }
  return nodes;
}

std::size_t hidden_layers_of(const ModelNodes& nodes) {
  std::size_t layers = 0;
  for (const auto& entry : nodes) layers = std::max(layers, model_key(entry.first).hidden_layer);
  return layers;
}

double count_points(const ModelNodes& nodes) {
  double points = 1;
  for (const auto& [name, node] : nodes) {
    if (const Key& key = model_key(name); key.kind != Key::Kind::choice) points *= count_values(*node, key);
  }
  return points;
}

Grid model_grid(const ModelNodes& nodes, const Node& table, std::size_t hidden_layers) {
  const auto lacks = [&](const Key& key) {
    table.refuse(fmt::format("[model] lacks \"{0}\" ({1}); add a line {0} = ...", key.name, key.help));
  };
  Grid grid;
  for (const Key& key : model_keys(hidden_layers)) {
    const auto given = nodes.find(key.name);
    if (given == nodes.end()) {
      if (!key.fallback && key.name != "pi") lacks(key);
      if (always_an_axis(key.name)) {
        grid.axes.push_back({.name = key.name, .numbers = {std::get<double>(key.fallback.value_or(1.0))}});
      } else {
        grid.fixed[key.name] = *key.fallback;
      }
    } else if (key.kind != Key::Kind::choice && (always_an_axis(key.name) || is_series(*given->second))) {
      grid.axes.push_back(read_axis(*given->second, key));
    } else {
      grid.fixed[key.name] = read_value(*given->second, key);
    }
  }
  if (!nodes.contains("pi") && !matrix_always_known(grid)) lacks(model_key("pi"));
  try {
    visit_landmarks(grid, [&](std::size_t cell) { validated(grid.parameters(cell)); });
  } catch (const KeyError& error) {
    const auto given = nodes.find(error.key().name);
    (given == nodes.end() ? table : *given->second).refuse(error.what());
  }
  return grid;
}

void require_within_limit(double count, std::string_view things, const Node& table, double memory) {
  const auto refuse = [&](const std::string& limit) {
    table.refuse(fmt::format("this makes {:.12g} {}, {}; use fewer values, or several jobs", count, things, limit));
  };
  if (count > kMaxCells) refuse(fmt::format("and the limit is 1e8 ({:.0f})", kMaxCells));
  if (const double bytes = count * kBytesPerCell; bytes > memory) {
    refuse(fmt::format("whose results need about {} of memory, and the limit on this host is {}", bytes_text(bytes),
                       bytes_text(memory)));
  }
}

}  // namespace spinodal::sweep
