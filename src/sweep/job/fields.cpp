#include "sweep/job/fields.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

namespace spinodal::sweep {
namespace {

constexpr int kRangeDigits = 12;

/// A last step shorter than this share of `step` is rounding, and not a step.
constexpr double kStepSlack = 1e-6;

double rounded(double value) {
  std::array<char, 32> digits{};
  const auto end = std::to_chars(digits.begin(), digits.end(), value, std::chars_format::scientific, kRangeDigits - 1);
  std::from_chars(digits.begin(), end.ptr, value);
  return value;
}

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

Value read_value(const Node& node, const Key& key) {
  Value value = node.number;
  if (key.kind == Key::Kind::choice) {
    value = read_text(node);
  } else if (key.kind == Key::Kind::flag) {
    read_flag(node);
  } else if (!node.is_number()) {
    node.refuse(node.quote() + " must be a number" + (node.kind == Node::Kind::text ? ", without quotes" : ""));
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
  if (node.kind == Node::Kind::list) node.refuse(node.quote() + " must be one word; only numbers can be swept");
  if (node.kind != Node::Kind::text) node.refuse(node.quote() + " must be text in quotes");
  return node.text;
}

std::vector<const Node*> read_texts(const Node& node) {
  std::vector<const Node*> items;
  if (node.kind != Node::Kind::list) items.push_back(&node);
  for (const Node& child : node.children) items.push_back(&child);
  if (items.empty()) node.refuse(node.quote() + " is empty; give at least one value");
  for (const Node* item : items) read_text(*item);
  return items;
}

bool is_series(const Node& node) { return node.kind == Node::Kind::list || node.kind == Node::Kind::table; }

double count_values(const Node& node, const Key& key) {
  return node.kind == Node::Kind::table ? read_span(node, key).count : static_cast<double>(read_axis(node, key).size());
}

Axis read_axis(const Node& node, const Key& key) {
  Axis axis{.name = key.name, .kind = key.kind == Key::Kind::integer ? Axis::Kind::whole : Axis::Kind::model};
  if (node.kind == Node::Kind::table) {
    const Span span = read_span(node, key);
    axis.numbers.resize(static_cast<std::size_t>(span.count));
    for (std::size_t i = 0; i < axis.size(); ++i) axis.numbers[i] = span.at(static_cast<double>(i));
    node.blame([&] { std::ranges::for_each(axis.numbers, [&](double value) { check(key, value); }); });
  } else if (node.kind == Node::Kind::list) {
    if (node.children.empty()) node.refuse(node.quote() + " is empty; give at least one value");
    for (const Node& item : node.children) axis.numbers.push_back(read_number(item, key));
  } else {
    axis.numbers.push_back(read_number(node, key));
  }
  axis.tidy();
  return axis;
}

}  // namespace spinodal::sweep
