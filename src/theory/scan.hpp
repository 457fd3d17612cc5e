#pragma once

#include <stop_token>
#include <string>

#include "spinodal/solve.hpp"

namespace spinodal {

/// The thresholds along a key that is not the model's control: the values of that key at which a threshold of the
/// control passes the control's own value. Throws std::runtime_error, also on a request to stop.
Thresholds scan_thresholds(const Parameters& parameters, const std::string& key, const std::stop_token& stop);

}  // namespace spinodal
