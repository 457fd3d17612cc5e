#include "cli/job_options.hpp"

#include <fmt/format.h>

#include <limits>

#include "cli/version.hpp"
#include "spinodal/error.hpp"
#include "store/files.hpp"

namespace spinodal::cli {
namespace {

constexpr std::int64_t kMostThreads = 1024;

}  // namespace

std::vector<Option> JobOptions::options() {
  return {
      {"JOB", "The job file (TOML)", &job, true},
      {"-o,--output", "The results file; by default the job's name with .h5, in the current folder", &output},
      {"--set", "KEY=VALUE overrides a key of the job with a TOML value, as in trials.count=4", &overrides},
      {"--threads", "Threads for each trial; 1 by default", &threads},
      {"--time-limit", "Save and stop within this time, such as 90s, 2h or 01:30:00", &time_limit},
      {"--redo", "Compute this algorithm's trials again, and keep the old file as a backup", &redo},
      {"--fresh", "Compute everything again, and keep the old file as a backup", &fresh},
  };
}

std::filesystem::path JobOptions::results_file() const {
  return output.empty() ? std::filesystem::path(job).filename().replace_extension(".h5")
                        : std::filesystem::path(output);
}

sweep::Job JobOptions::read_job(double memory) const { return sweep::read_job(job, overrides, memory); }

sweep::SweepOptions JobOptions::sweep_options(std::int64_t ranks, double memory) const {
  if (ranks < 1 || ranks > std::numeric_limits<int>::max()) {
    throw InputError(fmt::format("--ranks {} must lie between 1 and {}", ranks, std::numeric_limits<int>::max()));
  }
  const std::int64_t count = threads.value_or(1);
  if (count < 1 || count > kMostThreads) {
    throw InputError(fmt::format("--threads {} must lie between 1 and {}", count, kMostThreads));
  }
  return {.file = results_file(),
          .redo = redo,
          .fresh = fresh,
          .ranks = static_cast<int>(ranks),
          .threads = static_cast<int>(count),
          .memory = memory,
          .version = version(),
          .commit = commit()};
}

void JobOptions::warn_if_unwritable() const {
  try {
    store::require_writable(results_file());
  } catch (const InputError& error) {
    fmt::print(stderr, "warning: {}\n", error.what());
  }
}

}  // namespace spinodal::cli
