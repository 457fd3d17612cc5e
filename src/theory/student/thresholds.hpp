#pragma once

#include <stop_token>
#include <string>

#include "spinodal/solve.hpp"
#include "theory/path.hpp"

namespace spinodal {

/// The thresholds of the blind start. Two that lie between the same positions of the path may be missed. A ground state
/// without a copy of F has no blind fixed point, and gets those of the informed start. They are the replica symmetric
/// student's, unless the Parisi parameter moves along the path.
StudentThresholds student_thresholds(const Path& path, const std::stop_token& stop = {});

/// Along all the range of a key of the model or of the student, as far as that student is served.
StudentThresholds student_thresholds(const Parameters& parameters, const std::string& along,
                                     const std::stop_token& stop = {});

}  // namespace spinodal
