#include "cli/allocation.hpp"

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <ctime>
#include <sstream>
#include <string>
#include <system_error>

#include "cli/duration.hpp"
#include "exchange/child.hpp"

namespace spinodal::cli {
namespace {

constexpr double kMarginShare = 0.05;
constexpr double kShortestMargin = 10;
constexpr double kLongestMargin = 60;
constexpr double kEarliestWarning = 180;  // the scripts ask for at most 120 s, and Slurm may add 60
constexpr double kSqueueTimeout = 30;

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

/// The id of an array's last task is also that of the whole array, so a task is named as ARRAY_INDEX.
std::string job_id() {
  const std::string array = variable("SLURM_ARRAY_JOB_ID");
  return array.empty() ? variable("SLURM_JOB_ID") : array + "_" + variable("SLURM_ARRAY_TASK_ID");
}

/// squeue is asked for the time left and not for the end, which it would give in the local time zone.
std::optional<double> seconds_left_by_squeue() {
  std::istringstream lines;
  try {
    lines.str(run_child({"squeue", "-h", "-j", job_id(), "-o", "%L"}, {.timeout = kSqueueTimeout}).output);
  } catch (const std::system_error&) {
    return std::nullopt;  // as in a container, which has no squeue
  }
  for (std::string line; std::getline(lines, line);) {  // warnings may come first
    if (line == "UNLIMITED") return cluster::kNever;
    if (const std::optional<double> seconds = parse_slurm_time(line)) return seconds;
  }
  return std::nullopt;
}

/// Slurm sets this from version 23.02 on, in seconds since 1970, and does not update it if the limit is changed.
std::optional<double> seconds_left_by_variable() {
  const std::string text = variable("SLURM_JOB_END_TIME");
  std::time_t end = 0;
  if (std::from_chars(text.data(), text.data() + text.size(), end).ec != std::errc{}) return std::nullopt;
  const double left = std::difftime(end, std::time(nullptr));
  return left > 0 ? std::optional(left) : std::nullopt;
}

}  // namespace

double Allocation::deadline() const {
  if (!end) return cluster::kNever;
  const double length = *end - asked_at;
  return *end - std::min(std::clamp(kMarginShare * length, kShortestMargin, kLongestMargin), length / 2);
}

bool Allocation::is_ending() const {
  // A script of the user's own may ask for an earlier warning than ours do.
  return !end || *end - cluster::now() < std::max(kEarliestWarning, (*end - asked_at) / 2);
}

std::optional<Allocation> find_allocation() {
  if (job_id().empty()) return std::nullopt;
  Allocation allocation{.asked_at = cluster::now()};
  std::optional<double> left = seconds_left_by_variable();
  if (!left) left = seconds_left_by_squeue();
  if (left) allocation.end = allocation.asked_at + *left;
  return allocation;
}

}  // namespace spinodal::cli
