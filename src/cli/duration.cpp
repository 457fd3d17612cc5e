#include "cli/duration.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <vector>

#include "spinodal/error.hpp"

namespace spinodal::cli {
namespace {

constexpr std::int64_t kMinute = 60;
constexpr std::int64_t kHour = 60 * kMinute;
constexpr std::int64_t kDay = 24 * kHour;
constexpr double kLongest = 10000.0 * kDay;

struct Unit {
  std::string_view name;
  double seconds;
};
constexpr std::array kUnits{Unit{"d", kDay}, Unit{"h", kHour}, Unit{"min", kMinute}, Unit{"m", kMinute}, Unit{"s", 1}};

bool consume(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

/// Takes an unsigned decimal number off the front of `text`.
std::optional<double> consume_number(std::string_view& text) {
  const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789."));
  double value = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), value);
  if (error != std::errc{} || end != digits.end()) return std::nullopt;
  text.remove_prefix(digits.size());
  return value;
}

std::optional<double> parse_with_units(std::string_view text) {
  double seconds = 0;
  while (!text.empty()) {
    const std::optional<double> count = consume_number(text);
    consume(text, " ");
    const auto unit = std::ranges::find_if(kUnits, [&](const Unit& each) { return consume(text, each.name); });
    if (!count || unit == kUnits.end()) return std::nullopt;
    seconds += *count * unit->seconds;
    consume(text, " ");
  }
  return seconds;
}

}  // namespace

std::optional<double> parse_slurm_time(std::string_view text) {
  std::vector<double> fields;
  const bool has_days = text.find('-') != std::string_view::npos;
  do {
    const std::optional<double> field = consume_number(text);
    if (!field) return std::nullopt;
    fields.push_back(*field);
  } while (consume(text, has_days && fields.size() == 1 ? "-" : ":"));

  constexpr std::array<double, 4> kFieldSeconds{kDay, kHour, kMinute, 1};
  std::size_t unit = has_days ? 0 : fields.size() >= 3 ? 1 : 2;
  if (!text.empty() || unit + fields.size() > kFieldSeconds.size()) return std::nullopt;
  double seconds = 0;
  for (const double field : fields) seconds += field * kFieldSeconds.at(unit++);
  return seconds <= kLongest ? std::optional(seconds) : std::nullopt;
}

double parse_duration(std::string_view text, std::string_view option) {
  const std::optional<double> as_slurm = parse_slurm_time(text);
  const std::optional<double> seconds = as_slurm ? as_slurm : parse_with_units(text);
  const auto refusal = [&](std::string_view fault) {
    return InputError(fmt::format("{} \"{}\" {}; write it like 90s, 15m, 2h or 01:30:00", option, text, fault));
  };
  if (!seconds) throw refusal("is not a duration");
  if (*seconds <= 0 || *seconds > kLongest) throw refusal("must be more than zero, and at most 10000 days");
  if (as_slurm && text.find('-') == std::string_view::npos && std::ranges::count(text, ':') < 2) {
    throw refusal("does not say its unit");
  }
  return *seconds;
}

std::string format_duration(double seconds) {
  if (seconds < 10) return fmt::format("{:.1f} s", seconds);
  if (seconds < 2 * kMinute) return fmt::format("{:.0f} s", seconds);
  if (seconds < 2 * kHour) return fmt::format("{:.0f} min", seconds / kMinute);
  if (seconds < 2 * kDay) return fmt::format("{:.1f} h", seconds / kHour);
  return fmt::format("{:.1f} days", seconds / kDay);
}

std::string format_slurm_time(double seconds) {
  const auto whole = static_cast<std::int64_t>(std::ceil(seconds));
  return (whole >= kDay ? fmt::format("{}-", whole / kDay) : "") +
         fmt::format("{:02}:{:02}:{:02}", whole % kDay / kHour, whole % kHour / kMinute, whole % kMinute);
}

}  // namespace spinodal::cli
