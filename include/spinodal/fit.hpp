#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <variant>

#include "spinodal/matrix.hpp"
#include "spinodal/parameters.hpp"

namespace spinodal {

struct FitOptions {
  Index atoms = 0;  ///< R
  std::string algorithm = "amp";

  /// [model] keys and settings of the algorithm, by name; a flag is 0 or 1. Variances are in the units of the data.
  /// An algorithm that has the setting `learn` estimates rho and delta, unless that is set to 0.
  std::map<std::string, std::variant<double, std::string>, std::less<>> keys;

  std::uint64_t seed = 1;
  int threads = 1;
};

/// Y is about f x / sqrt(R).
struct Fit {
  Matrix f;  ///< N x R; each column is an atom
  Matrix x;  ///< R x P, in the units of the data

  /// R x 1: the part of every column of x that stands for the means of Y's rows. The rest of x is the sparse part.
  Matrix x_offset;

  double rho = kNaN;       ///< as learned, or else as assumed
  double delta = kNaN;     ///< likewise
  double residual = kNaN;  ///< the mean square of Y - f x / sqrt(R) over that of Y; NaN unless the activation is linear
  std::int64_t iterations = 0;
  bool converged = false;  ///< false if the algorithm ran out of steps
};

/// Learns atoms and coefficients from a matrix that has a sample in each column, and NaN for each missing entry.
/// Throws InputError for an infinite entry, no data, more atoms than samples or a bad key, and std::runtime_error if
/// the algorithm diverges.
Fit fit(const Matrix& y, const FitOptions& options);

}  // namespace spinodal
