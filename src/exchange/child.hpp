#pragma once

#include <stop_token>
#include <string>
#include <vector>

#include "spinodal/parameters.hpp"

namespace spinodal {

struct ChildOptions {
  double timeout = kInfinity;  ///< seconds
  int threads = 1;             ///< for its BLAS and OpenMP
  std::stop_token stop;
};

struct ChildResult {
  bool interrupted = false;  ///< by the stop token
  std::string failure;       ///< such as "exited with status 3"; empty if it exited with 0 or was interrupted
  std::string output;        ///< the end of its standard output and error
};

/// Runs a program, without a shell and outside MPI, until it ends, times out or is interrupted. Whatever it has
/// started is killed with it, and also if this process dies first. Throws std::system_error if it cannot be started.
ChildResult run_child(const std::vector<std::string>& words, const ChildOptions& options);

}  // namespace spinodal
