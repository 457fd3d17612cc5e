#pragma once

#include <functional>

#include "spinodal/fit.hpp"

namespace spinodal {

/// Factors data whose rows have no means, with a number of atoms that is at least 1.
using Factorizer = std::function<Fit(const Matrix& y, Index atoms)>;

/// Factors data of mean square 1 whose rows may have means, which a prior of mean zero cannot explain.
///
/// A mean may be an offset on top of the samples, inside or outside the span of the atoms, or come from the
/// coefficients themselves. Each reading that is possible is fitted, and the one that describes the data in the fewest
/// nats is kept.
Fit factor_with_means(const Matrix& y, Index atoms, const Factorizer& factor);

/// The mean square of y - f x / sqrt(R) - intercept, over the entries that are not NaN.
double misfit(const Matrix& y, const Fit& fit);

}  // namespace spinodal
