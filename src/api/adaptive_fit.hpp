#pragma once

#include "spinodal/fit.hpp"

namespace spinodal {

/// fit() by the adaptive algorithm, for checked options and data of about unit scale with a sample in each column.
Fit adaptive_fit(const Matrix& y, const FitOptions& options);

/// The codes, their probabilities and the error bars of such data, for a checked dictionary that has a model.
Fit adaptive_encode(const Matrix& y, Fit dictionary, const EncodeOptions& options);

}  // namespace spinodal
