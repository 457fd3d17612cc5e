#pragma once

#include <span>
#include <string>

#include "sweep/job/job.hpp"

namespace spinodal::sweep {

/// The text of a job that asks for all that these do: each axis has the values of all, and each table of trials keeps
/// its own. Where they differ in anything else, the first that has it counts. Throws InputError.
std::string joined_text(std::span<const Job> jobs);

}  // namespace spinodal::sweep
