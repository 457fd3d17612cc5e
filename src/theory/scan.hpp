#pragma once

#include <stop_token>

#include "model/success.hpp"
#include "spinodal/solve.hpp"
#include "theory/path.hpp"

namespace spinodal {

/// The positions on a path at which a threshold of the control passes the control's own value. Throws
/// std::runtime_error, also on a request to stop.
Thresholds scan_thresholds(const Path& path, const Success& success, const std::stop_token& stop);

}  // namespace spinodal
