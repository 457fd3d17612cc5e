#pragma once

#include <map>
#include <string>

#include "sweep/job/document.hpp"
#include "sweep/job/job.hpp"

namespace spinodal::sweep {

/// The built-in algorithms with their defaults, and the tables under [algorithms], which may be null.
/// Throws InputError.
std::map<std::string, JobAlgorithm> read_algorithms(const Node* tables, std::size_t hidden_layers);

/// Makes an external algorithm run these words.
void attach_program(JobAlgorithm& external, const std::vector<std::string>& words, const std::string& revision);

/// Every setting as a line `key = value` of TOML: the method, its own keys, `assume` and `command`.
std::string settings_text(const JobAlgorithm& algorithm);

}  // namespace spinodal::sweep
