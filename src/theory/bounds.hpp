#pragma once

#include "theory/equations.hpp"

namespace spinodal {

// docs/models.md, "Thresholds".

/// Up to which alpha m_X = 0 is stable, while F has the given risk. NaN unless that is a fixed point whatever is known
/// of F, which takes an even activation and an X of mean zero.
double alpha_detect(const Equations& equations, const Risk& f);

/// Up to which pi the state is stable in which the data tell nothing: 1 / (alpha (sigma^2 Q_F m_hat)^2).
/// NaN if that is no fixed point.
double pi_detect(const Equations& equations, double alpha, double eta);

/// Above which alpha exact recovery is stable with a known matrix: where the entries of Y that are noiseless real
/// numbers outnumber the real unknowns. 0 if there are no such unknowns, and infinite if no row is noiseless.
double alpha_exact(const Equations& equations);

/// The same in pi, with F unknown: alpha / (alpha epsilon - rho) in the central model.
double pi_exact(const Equations& equations, double alpha);

}  // namespace spinodal
