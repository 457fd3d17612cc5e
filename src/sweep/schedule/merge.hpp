#pragma once

#include <filesystem>
#include <span>
#include <string>

#include "sweep/results/table.hpp"

namespace spinodal::sweep {

struct MergeOptions {
  std::filesystem::path output;
  bool keep_first = false;    ///< where two files have other numbers for one cell, rather than refuse them
  double memory = kInfinity;  ///< bytes that this process may use
};

struct Merged {
  Tally tally;             ///< of grid points, trials and bisections
  std::size_t shared = 0;  ///< trials and bisections that were left out, since an earlier file has them
  bool complete = false;
  std::string report;
};

/// Writes one results file that holds all of these, with a job that resumes it. Throws InputError if they disagree, or
/// if the output holds results.
Merged merge(std::span<const std::string> files, const MergeOptions& options);

}  // namespace spinodal::sweep
