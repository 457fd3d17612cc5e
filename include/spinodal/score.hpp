#pragma once

#include "spinodal/instance.hpp"

namespace spinodal {

/// NaN marks a figure that the estimate or the model leaves undefined.
struct Score {
  Errors mse;
  double mse_z_unseen = kNaN;  ///< the error of Z over the entries of Y that were not seen
  double recovered = kNaN;     ///< share of atoms with |cos| > 0.99
  bool diverged = false;       ///< the estimate or its error is not finite; every figure is then NaN
};

struct ScoreOptions {
  /// The estimate began at the truth. With two Gaussian priors only then do the errors of X and F mean anything.
  bool informed = false;
};

/// Whether every entry of every part is a finite number.
bool is_finite(const Estimate& estimate);

/// Compares an estimate with the truth, after undoing the symmetries of the model.
/// Throws InputError if their shapes differ.
Score score(const Instance& instance, const Estimate& estimate, const ScoreOptions& options = {});

}  // namespace spinodal
