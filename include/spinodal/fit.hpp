#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <variant>
#include <vector>

#include "spinodal/matrix.hpp"
#include "spinodal/parameters.hpp"

namespace spinodal {

struct FitOptions {
  Index atoms = 0;  ///< R; it may stay 0 with `choose_atoms` or `start`

  /// "auto" is "adaptive", unless one of the keys needs "amp".
  std::string algorithm = "auto";

  /// [model] keys and settings of the algorithm, by name; a flag is 0 or 1. Variances are in the units of the data.
  /// An algorithm that has the setting `learn` estimates rho and delta, unless that is set to 0.
  std::map<std::string, std::variant<double, std::string>, std::less<>> keys;

  std::uint64_t seed = 1;
  int threads = 1;
  bool samples_in_rows = false;  ///< y is P x N, and so is the fit's z_error

  // Only "adaptive" takes these.
  bool choose_atoms = false;      ///< held-out entries choose R
  std::vector<Index> candidates;  ///< from these, if there are any
  Matrix start;                   ///< N x R: atoms to start from
};

/// The noise and the prior that "adaptive" learns (docs/fit.md, "The method"), in the units of the data.
struct FitModel {
  Matrix noise;  ///< N x 1: each row's standard deviation; 0 for one that was constant
  Matrix share;  ///< 1 x classes

  // R x classes: the probability that a coefficient is not 0, and its mean and standard deviation if so.
  Matrix density;
  Matrix centre;
  Matrix deviation;

  double scale_shape = kNaN;  ///< of the gamma laws of a sample's two precisions
  double noise_shape = kNaN;
  double widening = 1;  ///< the factor on the error bars that held-out entries called for
  bool positive_codes = false;
};

/// Y is about f x / sqrt(R), plus the intercept if there is one.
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
  std::string algorithm;   ///< the one that ran

  // From "adaptive" and from encode(); otherwise empty or NaN.
  Matrix active;     ///< R x P: the probability that the sparse part of a coefficient is not 0
  Matrix z_error;    ///< like y: the standard deviation of an entry, noise included, about its estimate
  Matrix intercept;  ///< N x 1, with the key `intercept`: the rows' means, which f x then leaves out
  FitModel model;

  /// The mean square error on entries that were hidden from the fit, over that of each row's mean.
  double held_out = kNaN;
  bool predicts_nothing = false;  ///< held_out is not surely under 1
  std::map<Index, double> tried;  ///< the same for each R of a choice, with the plain model
};

/// Learns atoms and coefficients from a matrix that has a sample in each column, and NaN for each missing entry.
/// Throws InputError for an infinite entry, no data, more atoms than samples or a bad key, and std::runtime_error if
/// the algorithm diverges.
Fit fit(const Matrix& y, const FitOptions& options);

struct EncodeOptions {
  std::uint64_t seed = 1;
  int threads = 1;
  bool samples_in_rows = false;
};

/// Codes new samples with a fit's atoms, noise and prior. No sample's answer depends on the others. A fit without a
/// `model` stands for Gaussian noise and Gauss-Bernoulli coefficients with the moments of its x. Throws InputError.
Fit encode(const Matrix& y, const Fit& dictionary, const EncodeOptions& options = {});

}  // namespace spinodal
