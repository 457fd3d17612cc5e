#pragma once

#include "spinodal/score.hpp"

namespace spinodal {

/// As score(), but frees the estimate of Z before it matches the atoms, which takes as much memory again.
Score score_releasing(const Instance& instance, Estimate estimate, const ScoreOptions& options);

}  // namespace spinodal
