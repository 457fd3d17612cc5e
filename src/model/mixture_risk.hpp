#pragma once

#include <vector>

#include "model/law.hpp"
#include "numerics/quadrature.hpp"

namespace spinodal {

/// Without the cancellation of the second moment against the squared mean.
double variance_of(const std::vector<Part>& parts);

double third_moment_of(const std::vector<Part>& parts);

/// For x from that mixture, seen as sqrt(s) x + N(0, 1): mmse(s), the variance of the posterior mean, and the mutual
/// information. The first two keep their digits at any s > 0.
Integrands mixture_averages(const std::vector<Part>& parts, double s);

}  // namespace spinodal
