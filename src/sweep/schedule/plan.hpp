#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "sweep/schedule/sweep.hpp"

namespace spinodal::sweep {

/// What a run of a job would take. Counts are of the whole job; times and memory are of what the file still lacks.
struct Plan {
  std::size_t points = 0;
  std::size_t lines = 0;
  std::size_t trials = 0;
  std::size_t bisections = 0;
  std::size_t done = 0;  ///< points, trials, traces and bisections that the file holds already

  double seconds = 0;  ///< of all ranks together
  double longest_seconds = 0;
  std::string longest_task;

  double task_bytes = 0;    ///< of the largest task
  double master_bytes = 0;  ///< that rank 0 needs beside its task
  double file_bytes = 0;

  std::vector<std::string> warnings;
};

/// Times a sample of the pending tasks, for some seconds, and writes nothing. Throws InputError as a run would.
Plan make_plan(Job job, SweepOptions options);

}  // namespace spinodal::sweep
