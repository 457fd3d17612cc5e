#pragma once

#include "spinodal/parameters.hpp"

namespace spinodal {

/// Whether the large-size error of the rotationally invariant estimator is known for this model: zero-mean priors,
/// one layer, a linear activation, one noise variance, every entry seen and no copy of F.
bool rie_applies(const Parameters& parameters);

/// That error of Z, which bounds the true MMSE from above. NaN unless rie_applies(), and where it is under 1e-8
/// of the noise, which takes an alpha and a pi far over 1000.
double rie_mse_z(const Parameters& parameters);

/// Whether a predicted MMSE of Z is more than 0.1% above an error that an estimator reaches. False if either is NaN.
bool formula_refuted(double mmse_z, double rie_error);

}  // namespace spinodal
