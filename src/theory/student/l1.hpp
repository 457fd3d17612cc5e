#pragma once

#include <optional>

#include "spinodal/parameters.hpp"

namespace spinodal {

/// The Donoho-Tanner line: the least alpha at which the smallest L1 norm that fits noiseless data is the truth's, for
/// that share of non-zero entries. It is the minimum over tau of
/// rho (1 + tau^2) + 2 (1 - rho) ((1 + tau^2) cdf(-tau) - tau pdf(tau)).
double l1_threshold(double rho);

/// For the ground state of l1 alone, with no noise on either side: the equations per atom and sample that are left once
/// an unknown F is paid for, less l1_threshold(). The truth is stable where this is positive. Nothing for any other
/// student.
std::optional<double> l1_margin(const Parameters& parameters);

}  // namespace spinodal
