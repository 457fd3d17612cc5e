#pragma once

#include "spinodal/fit.hpp"

// A fit works on data of about unit scale, so that no square overflows.
namespace spinodal {

/// Over the entries that are not NaN, and without overflow; 0 if there are none.
double root_mean_square(const Matrix& y);

void divide(Matrix& m, double divisor);

/// The fit of `scale` times the data.
Fit scaled(Fit fit, double scale);

}  // namespace spinodal
