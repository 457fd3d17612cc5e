#pragma once

#include "spinodal/solve.hpp"

namespace spinodal {

/// Where the student of these parameters ends from both starts. They must have passed validated(). Without any key of
/// [student], it is the matched one.
StudentPrediction predict_student(const Parameters& parameters);

/// From one start. Throws std::runtime_error where predict_student() reports a failure.
StudentState student_state(const Parameters& parameters, bool informed);

}  // namespace spinodal
