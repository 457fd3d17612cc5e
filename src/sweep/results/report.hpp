#pragma once

#include <string>

#include "sweep/results/results.hpp"

namespace spinodal::sweep {

/// Short tables of the thresholds, the trials, the sample complexity and the failures, for a terminal. Of the results'
/// columns it reads those of the transitions and the predictions, `rie_mse_z` and `formula_refuted`.
std::string report_text(const std::string& along, const Results& results, const Table& summary, const Table& medians);

}  // namespace spinodal::sweep
