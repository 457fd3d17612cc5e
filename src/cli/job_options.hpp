#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "cli/command.hpp"
#include "sweep/schedule/sweep.hpp"

namespace spinodal::cli {

/// What `run`, `plan` and `slurm` all take, as it was typed.
struct JobOptions {
  std::string job;
  std::string output;
  std::vector<std::string> overrides;
  std::optional<std::int64_t> threads;
  std::string time_limit;  ///< empty for none
  std::vector<std::string> redo;
  bool fresh = false;

  /// The declarations, which point at these members.
  std::vector<Option> options();

  /// -o, or else the job's name with .h5 in the current folder.
  std::filesystem::path results_file() const;

  /// For a process that may use that many bytes. Throws InputError.
  sweep::Job read_job(double memory = kInfinity) const;

  /// For that many ranks, with the bytes of memory that this process may use. Throws InputError.
  sweep::SweepOptions sweep_options(std::int64_t ranks, double memory) const;

  /// No error, since the folder may be made later, or be mounted on the compute nodes alone.
  void warn_if_unwritable() const;
};

}  // namespace spinodal::cli
