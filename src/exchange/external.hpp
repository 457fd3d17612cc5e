#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "learn/method.hpp"

namespace spinodal {

/// Begins the names of the further numbers that a program reports, in its answer and in the results file.
inline constexpr std::string_view kExtraPrefix = "extra_";

/// A user's learner, which is run without a shell as `WORDS... DATA.h5 ESTIMATE.h5`.
struct ExternalProgram {
  std::vector<std::string> words;
  std::string revision;  ///< a hash of the contents of the files that the words name
};

/// Finds the files that a job's `command` names, in the current folder or else in the job's, and hashes them.
/// Only the rank that reads the job calls this. Throws InputError if the command is empty or its program is missing.
ExternalProgram locate_program(const std::vector<std::string>& command, const std::filesystem::path& job_folder);

/// The method "external", whose one setting is `timeout`. Making it touches no file. Its `learn` throws
/// std::runtime_error, with the end of the program's output, after a crash, a time-out or a malformed answer.
Method external_method(const ExternalProgram& program);

}  // namespace spinodal
