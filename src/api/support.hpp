#pragma once

#include <vector>

#include "spinodal/fit.hpp"

namespace spinodal {

/// The rows and columns that say something: those with an entry that is neither NaN nor 0.
struct Support {
  std::vector<Index> rows;
  std::vector<Index> cols;
};

/// Throws InputError if the data are empty, or infinite anywhere.
void check_entries(const Matrix& y);

/// Beside an intercept, a sample of zeros says something too.
Support support_of(const Matrix& y, bool with_zero_samples);

/// Those rows and columns of m.
Matrix restricted(const Matrix& m, const Support& support);

/// The fit of the whole of y, with zeros outside the support.
Fit extended(Fit part, const Support& support, const Matrix& y);

std::vector<Index> all_of(Index count);

}  // namespace spinodal
