#pragma once

#include "sweep/job/job.hpp"
#include "sweep/results/results.hpp"

namespace spinodal::sweep {

/// The statistics of /summary, over the trials that have finished so far. Has no cells if the job has no trials.
Table summarise_trials(const Job& job, const Results& results);

/// The medians of /sample_complexity, likewise.
Table summarise_bisections(const Results& results);

/// Their grids and variables, without memory.
Table summary_layout(const Results& results);
Table medians_layout(const Results& results);

/// The key that the bisections of this table, or of its medians, run along.
std::string bisected_key(const Table& table);

inline constexpr const char* kMedianStatus = "median_status";

}  // namespace spinodal::sweep
