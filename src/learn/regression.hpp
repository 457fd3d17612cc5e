#pragma once

#include <functional>
#include <span>
#include <stop_token>

#include "spinodal/matrix.hpp"

namespace spinodal {

/// The normal equations of one column y of the data, over its seen entries.
struct Regression {
  Index column;
  const Matrix& gram;                   ///< design^T design
  std::span<const double> correlation;  ///< design^T y
};

/// Visits each column of the data, in which NaN marks an unseen entry. Columns without one share a Gram matrix.
/// Throws Interruption after a stop.
void for_each_regression(const Matrix& design, const Matrix& data, const std::stop_token& stop,
                         const std::function<void(const Regression&)>& visit);

/// data - scale design coefficients, and 0 where the data is unseen.
Matrix seen_residual(const Matrix& data, const Matrix& design, const Matrix& coefficients, double scale = 1);

/// The data with 0 for each unseen entry.
Matrix zero_filled(Matrix data);

Index count_seen(std::span<const double> data);

/// The mean square of the seen entries; 0 if there are none.
double seen_power(const Matrix& data);

}  // namespace spinodal
