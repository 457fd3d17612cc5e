#pragma once

#include <string>
#include <string_view>

#include "model/key.hpp"
#include "spinodal/fit.hpp"

namespace spinodal {

inline constexpr std::string_view kAdaptive = "adaptive";

/// The key of that name among the algorithm's settings and those of the model that a fit can take. Throws InputError.
Key fit_key(std::string_view algorithm, std::string_view name);

bool in_data_units(std::string_view key);

/// The algorithm that runs, with "auto" resolved. Throws InputError for a bad key, and for a key or an option that the
/// algorithm cannot serve.
std::string algorithm_for(const FitOptions& options);

}  // namespace spinodal
