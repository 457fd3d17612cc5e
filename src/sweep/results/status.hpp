#pragma once

#include <filesystem>
#include <string>

#include "sweep/results/checkpoints.hpp"
#include "sweep/results/results.hpp"

namespace spinodal::sweep {

/// How far a results file has come.
struct FileStatus {
  bool complete = false;
  Tally tally;         ///< of grid points, trials and bisections
  Results results;     ///< each table's status, the transitions, the failures and the runs
  std::string job;     ///< its text
  std::string along;   ///< the key of the transitions
  std::string report;  ///< as at the end of a run
  std::vector<TaskProgress> under_way;
};

/// Needs neither the job nor the lock, so a run may be going on. Throws InputError if the file is not ours.
FileStatus read_status(const std::filesystem::path& path);

}  // namespace spinodal::sweep
