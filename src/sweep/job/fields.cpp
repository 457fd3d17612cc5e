#include "sweep/job/fields.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace spinodal::sweep {
namespace {

/// A last step shorter than this share of `step` is rounding, and not a step.
constexpr double kStepSlack = 1e-6;

/// `{ from, to, step }` or `{ from, to, count, scale }`.
struct Span {
  double from = 0;
  double to = 0;
  double step = 0;
  double count = 0;
  bool log = false;

  double at(double i) const {
    if (i == 0) return rounded(from);
    if (i == count - 1) return rounded(to);
    if (log) return rounded(std::exp(std::lerp(std::log(from), std::log(to), i / (count - 1))));
    const double value = from + i * step;
    // Where a range crosses zero, what is left of the cancellation has no significant digit.
    return std::abs(value) < kStepSlack * step && from < 0 ? 0 : rounded(value);
  }
};

double read_end(const Node& range, std::string_view end, const Key& key) {
  const Node& node = required(range, "the range of " + key.name, end, "{ from = 1, to = 8, step = 0.5 }");
  const double value = read_number(node, key);
  if (!std::isfinite(value)) node.refuse(fmt::format("a range of {} cannot reach {}; use a list", key.name, value));
  return value;
}

Span read_span(const Node& node, const Key& key) {
  require_keys(node, "the range of " + key.name, {"from", "to", "step", "count", "scale"});
  Span span{.from = read_end(node, "from", key), .to = read_end(node, "to", key)};
  if (span.from > span.to) node.refuse(node.quote() + " runs backward; swap from and to");
  if (const Node* scale = node.find("scale")) {
    const Key scales{.name = "scale", .kind = Key::Kind::choice, .choices = {"linear", "log"}};
    span.log = read_value(*scale, scales) == Value("log");
  }
  const Node* step = node.find("step");
  const Node* count = node.find("count");
  if (!step == !count) node.refuse(node.quote() + " needs either step or count, and not both");
  if (span.log && step) node.refuse(node.quote() + " is on a log scale, which takes count and not step");
  if (span.log && span.from <= 0) node.refuse(node.quote() + " is on a log scale, so from must be above 0");
  if (step) {
    span.step = read_number(*step, {.name = "step", .range = kPositive});
    const double steps = std::ceil((span.to - span.from) / span.step - kStepSlack);
    span.count = span.from == span.to ? 1 : std::max(steps, 1.0) + 1;
  } else {
    span.count = read_number(*count, {.name = "count", .kind = Key::Kind::integer, .range = {1, kInfinity, true}});
    if (span.count == 1 && span.from != span.to)
      node.refuse(node.quote() + " needs count = 2 or more to hold both ends");
    span.step = (span.to - span.from) / std::max(span.count - 1, 1.0);
  }
  return span;
}

Formula parse_formula(const Node& node) {
  try {
    return Formula(node.text);
  } catch (const InputError& error) {
    node.refuse(fmt::format("{}: {}", node.quote(), error.what()));
  }
}

bool is_range(const Node& node, const Key& key) {
  return node.kind == Node::Kind::table && key.kind != Key::Kind::choice;
}

void add_values(const Node& node, const Key& key, Axis& axis) {
  if (!is_range(node, key)) return axis.add(read_value(node, key));
  const Span span = read_span(node, key);
  node.blame([&] {
    for (std::size_t i = 0; i < static_cast<std::size_t>(span.count); ++i) {
      check(key, axis.numbers.emplace_back(span.at(static_cast<double>(i))));
    }
  });
}

std::span<const Node> items_of(const Node& node) {
  if (node.kind != Node::Kind::list) return {&node, 1};
  if (node.children.empty()) node.refuse(node.quote() + " is empty; give at least one value");
  return node.children;
}

}  // namespace

void require_keys(const Node& table, std::string_view title, const std::vector<std::string>& known) {
  if (table.kind != Node::Kind::table) table.refuse(fmt::format("{} must be a table, {}", table.quote(), title));
  for (const Node& child : table.children) {
    if (std::ranges::find(known, child.name) != known.end()) continue;
    child.refuse(fmt::format("unknown key {} in {}; {}", toml_string(child.name), title, suggest(child.name, known)));
  }
}

const Node& required(const Node& table, std::string_view title, std::string_view key, std::string_view example) {
  const Node* found = table.find(key);
  if (!found) table.refuse(fmt::format("{} lacks \"{}\"; write it as in {}", title, key, example));
  return *found;
}

std::optional<Formula> read_formula(const Node& node, const Key& key) {
  if (node.kind != Node::Kind::text || key.kind == Key::Kind::choice || key.kind == Key::Kind::flag) return {};
  if (std::ranges::count(key.choices, node.text) > 0) return {};
  Formula formula = parse_formula(node);
  return formula.arguments().empty() ? std::nullopt : std::optional(std::move(formula));
}

Value read_value(const Node& node, const Key& key) {
  Value value = node.number;
  if (key.several) {
    std::string names;
    for (const Node& item : node.kind == Node::Kind::list ? std::span(node.children) : std::span(&node, 1)) {
      names += read_text(item) + ",";
    }
    value = several_of(names_in(names));
  } else if (key.kind == Key::Kind::choice || std::ranges::count(key.choices, node.text) > 0) {
    value = read_text(node);
  } else if (key.kind == Key::Kind::flag) {
    read_flag(node);
  } else if (node.kind == Node::Kind::text) {
    const auto constant = parse_formula(node)([](const std::string& /*name*/) { return std::nullopt; });
    if (!constant) node.refuse(node.quote() + " must be a number here, and not a formula with names");
    value = *constant;
  } else if (!node.is_number()) {
    node.refuse(node.quote() + " must be a number" +
                (is_series(node) ? "; to sweep it, name a variable of [vary]" : ""));
  }
  node.blame([&] { check(key, value); });
  return value;
}

double read_number(const Node& node, const Key& key) { return std::get<double>(read_value(node, key)); }

bool read_flag(const Node& node) {
  if (node.kind != Node::Kind::flag) node.refuse(node.quote() + " must be true or false, without quotes");
  return node.number != 0;
}

std::string read_text(const Node& node) {
  if (node.kind == Node::Kind::list) node.refuse(node.quote() + " must be one word");
  if (node.kind != Node::Kind::text) node.refuse(node.quote() + " must be text in quotes");
  return node.text;
}

std::vector<const Node*> read_texts(const Node& node) {
  std::vector<const Node*> items;
  for (const Node& item : items_of(node)) items.push_back(&item);
  for (const Node* item : items) read_text(*item);
  return items;
}

bool is_series(const Node& node) { return node.kind == Node::Kind::list || node.kind == Node::Kind::table; }

double count_values(const Node& node, const Key& key) {
  Axis single;
  double ranged = 0;
  for (const Node& item : items_of(node)) {
    if (is_range(item, key)) {
      ranged += read_span(item, key).count;
    } else {
      single.add(read_value(item, key));
    }
  }
  single.tidy();
  return ranged + static_cast<double>(single.size());
}

Axis read_axis(const Node& node, const Key& key) {
  Axis axis{.name = key.name, .whole = key.kind == Key::Kind::integer};
  for (const Node& item : items_of(node)) add_values(item, key, axis);
  if (!axis.numbers.empty() && !axis.labels.empty()) node.refuse(node.quote() + " must be all numbers, or one word");
  axis.tidy();
  return axis;
}

}  // namespace spinodal::sweep
