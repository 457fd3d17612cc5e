#include "model/key.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>

namespace spinodal {
namespace {

/// Insertions, deletions, changes and swaps of neighbours that turn a into b, ignoring case.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  const auto same = [](unsigned char x, unsigned char y) { return std::tolower(x) == std::tolower(y); };
  std::vector<std::vector<std::size_t>> d(a.size() + 1, std::vector<std::size_t>(b.size() + 1));
  for (std::size_t i = 0; i <= a.size(); ++i) {
    for (std::size_t j = 0; j <= b.size(); ++j) {
      if (i == 0 || j == 0) {
        d[i][j] = i + j;
        continue;
      }
      d[i][j] = std::min({d[i - 1][j] + 1, d[i][j - 1] + 1, d[i - 1][j - 1] + (same(a[i - 1], b[j - 1]) ? 0 : 1)});
      if (i > 1 && j > 1 && same(a[i - 1], b[j - 2]) && same(a[i - 2], b[j - 1])) {
        d[i][j] = std::min(d[i][j], d[i - 2][j - 2] + 1);
      }
    }
  }
  return d[a.size()][b.size()];
}

void check_choice(const Key& key, const Value& value) {
  const auto* name = std::get_if<std::string>(&value);
  if (name != nullptr && (key.open || std::ranges::count(key.choices, *name) > 0)) return;
  if (name != nullptr && key.several && names_in(*name) != std::vector{*name}) {
    for (const std::string& one : names_in(*name)) check_choice(key, one);
    return;
  }
  throw InputError(
      fmt::format("{} = {} is not known; {}", key.name, to_text(value), suggest(name ? *name : "", key.choices)));
}

std::string_view unquoted(std::string_view text) {
  const bool quoted = text.size() >= 2 && (text.front() == '"' || text.front() == '\'') && text.back() == text.front();
  return quoted ? text.substr(1, text.size() - 2) : text;
}

}  // namespace

bool Range::contains(double value) const {
  if ((or_zero && value == 0) || (or_infinity && value == kInfinity)) return true;
  if (either_sign) value = std::abs(value);
  return (value > low || (has_low && value == low)) && (value < high || (has_high && value == high));
}

std::string Range::text() const {
  const char* limits = or_infinity ? (or_zero ? " or {0, inf}" : " or {inf}") : or_zero ? " or {0}" : "";
  return fmt::format("{}{}{:g}, {:g}{}{}", either_sign ? "+-" : "", has_low ? '[' : '(', low, high,
                     has_high ? ']' : ')', limits);
}

void check(const Key& key, const Value& value) {
  if (key.kind == Key::Kind::choice) return check_choice(key, value);
  const auto refuse = [&](std::string_view rule) {
    throw InputError(fmt::format("{} = {} must {}", key.name, to_text(value), rule));
  };
  const auto* number = std::get_if<double>(&value);
  if (key.kind == Key::Kind::flag) {
    if (number == nullptr || (*number != 0 && *number != 1)) refuse("be true or false");
  } else if (number == nullptr) {
    if (std::ranges::count(key.choices, std::get<std::string>(value)) > 0) return;
    std::string words;
    for (const std::string& word : key.choices) words += " or " + to_text(word);
    refuse(fmt::format("be a number in {}{}", key.range.text(), words));
  } else if (!key.range.contains(*number)) {
    refuse(fmt::format("lie in {}", key.range.text()));
  } else if (key.kind == Key::Kind::integer && *number != std::floor(*number)) {
    refuse("be a whole number");
  }
}

const Key& find_key(std::span<const Key> keys, std::string_view name, std::string_view where) {
  const auto found = std::ranges::find(keys, name, &Key::name);
  if (found != keys.end()) return *found;
  std::vector<std::string> names(keys.size());
  std::ranges::transform(keys, names.begin(), &Key::name);
  throw InputError(fmt::format("unknown key \"{}\" in {}; {}", name, where, suggest(name, names)));
}

std::string suggest(std::string_view name, std::span<const std::string> known) {
  if (known.empty()) return "remove it";
  constexpr std::size_t kLongestName = 64;
  const auto distance = [&](const std::string& other) { return edit_distance(name.substr(0, kLongestName), other); };
  const auto nearest = std::ranges::min_element(known, {}, distance);
  if (distance(*nearest) <= (name.size() + 2) / 3) return fmt::format("did you mean \"{}\"?", *nearest);
  return fmt::format("choose from {}", fmt::join(known, ", "));
}

Value parse_value(const Key& key, std::string_view text) {
  Value value = std::string(unquoted(text));
  if (key.kind == Key::Kind::flag && (text == "true" || text == "false")) {
    value = text == "true" ? 1.0 : 0.0;
  } else if (key.several) {
    value = several_of(names_in(text));
  } else if (key.kind != Key::Kind::choice) {
    if (text.starts_with('+')) text.remove_prefix(1);
    double number = 0;
    const auto parsed = std::from_chars(text.data(), text.data() + text.size(), number);
    if (parsed.ec == std::errc() && parsed.ptr == text.data() + text.size()) value = number;
  }
  check(key, value);
  return value;
}

std::vector<std::string> names_in(std::string_view several) {
  constexpr std::string_view kBetween = "[],\"' \t\r\n";
  std::vector<std::string> names;
  for (std::size_t end = 0, begin = 0; (begin = several.find_first_not_of(kBetween, end)) != std::string_view::npos;) {
    end = several.find_first_of(kBetween, begin);
    names.emplace_back(several.substr(begin, end - begin));
  }
  return names;
}

std::string several_of(std::vector<std::string> names) {
  std::ranges::sort(names);
  names.erase(std::unique(names.begin(), names.end()), names.end());
  return fmt::to_string(fmt::join(names, ","));
}

std::string to_text(const Value& value) {
  if (const auto* number = std::get_if<double>(&value)) return fmt::format("{}", *number);
  return fmt::format("{:?}", std::get<std::string>(value));
}

}  // namespace spinodal
