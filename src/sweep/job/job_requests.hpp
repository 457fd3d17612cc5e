#pragma once

#include "sweep/job/document.hpp"
#include "sweep/job/job.hpp"
#include "sweep/job/job_model.hpp"

namespace spinodal::sweep {

/// Adds [trials] and [sample_complexity] to a job that has its model and all the algorithms that may be named, of
/// which it keeps those that are. Throws InputError, also if their results exceed `memory` bytes.
void read_requests(const Node& root, const ModelNodes& model, double memory, Job& job);

}  // namespace spinodal::sweep
