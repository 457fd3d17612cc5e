#pragma once

#include <string>
#include <utility>
#include <vector>

#include "cli/json.hpp"
#include "spinodal/solve.hpp"

namespace spinodal::cli {

/// The errors under their names in the results file: mse_x, mse_f, mse_z, layer2_mse_f and so on.
std::vector<std::pair<std::string, double>> named_errors(const Errors& errors);

/// What `solve` prints, for people and for programs. `along` is the key of the thresholds.
std::string solution_text(const Solution& solution, const std::string& along);
Json solution_json(const Solution& solution, const std::string& along);

}  // namespace spinodal::cli
