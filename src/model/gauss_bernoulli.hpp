#pragma once

#include "model/prior.hpp"

namespace spinodal {

// The central prior's integrals, many times faster than the quadrature that serves every law. For 0 < rho < 1, s > 0.

Risk gauss_bernoulli_risk(double rho, double s);
double gauss_bernoulli_information(double rho, double s);

}  // namespace spinodal
