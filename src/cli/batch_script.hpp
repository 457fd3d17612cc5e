#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace spinodal::cli {

enum class Launcher { srun, mpirun };

/// A command to be run under Slurm until it no longer exits with 75.
struct BatchJob {
  std::string name;
  std::int64_t ranks = 1;
  std::int64_t threads = 1;
  double seconds = 0;  ///< of one allocation
  Launcher launcher = Launcher::srun;
  std::vector<std::string> sbatch_options;
  std::filesystem::path folder;
  std::vector<std::string> command;
  std::vector<std::string> first_time_only;  ///< further arguments, which a requeued job is not given
};

/// The script for sbatch, in which every word of `job` stays text. Throws InputError for an option that cannot.
std::string batch_script(const BatchJob& job);

}  // namespace spinodal::cli
