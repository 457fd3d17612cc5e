#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "api/adaptive_fit.hpp"
#include "api/row_means.hpp"
#include "api/support.hpp"
#include "api/units.hpp"
#include "learn/regression.hpp"
#include "model/key.hpp"
#include "numerics/linalg.hpp"
#include "numerics/products.hpp"
#include "numerics/vectors.hpp"
#include "spinodal/error.hpp"
#include "spinodal/fit.hpp"

namespace spinodal {
namespace {

/// A plain fit's samples are all but alike. What freedom they keep lets one that is badly coded recover.
constexpr double kPlainScaleShape = 30;
constexpr double kPlainNoiseShape = 4;

/// Of the deviation of the data: what single precision can resolve.
constexpr double kLeastDeviation = 1e-5;

/// Of a coefficient's second moment: a discrete prior keeps this much as its variance.
constexpr double kLeastSpread = 0.01;

constexpr Range kFinite{};
constexpr Range kProbability{0, 1, true, true};

void require(const char* name, const Matrix& m, Index rows, Index cols, const Range& range = kFinite) {
  if (m.empty() || m.rows() != rows || m.cols() != cols) {
    throw InputError(fmt::format("the dictionary's {} is {} x {}, and must be {} x {}", name, m.rows(), m.cols(),
                                 std::max<Index>(rows, 1), std::max<Index>(cols, 1)));
  }
  const auto bad = std::ranges::find_if_not(m.values(), [&](double entry) { return range.contains(entry); });
  if (bad == m.values().end()) return;
  throw InputError(fmt::format("the dictionary's {} holds {}, which is not in {}", name, *bad, range.text()));
}

void require(const char* name, double value, const Range& range) { require(name, Matrix(1, 1, value), 1, 1, range); }

/// Gaussian noise, and for each atom a Gauss-Bernoulli prior with the two moments of its coefficients.
FitModel plain_model(const Fit& fit) {
  const Index atoms = fit.f.cols();
  require("X", fit.x, atoms, fit.x.cols());
  require("rho", fit.rho, kShare);
  require("delta", fit.delta, kNonNegative);
  if (std::isnan(fit.residual)) throw InputError("encode needs a fit whose activation is linear");
  Matrix sparse = fit.x;
  for (Index p = 0; p < sparse.cols(); ++p) add_scaled(-1, fit.x_offset.values(), sparse.col(p));
  const double unit = root_mean_square(sparse);
  FitModel model{.noise = Matrix(fit.f.rows(), 1, std::max(std::sqrt(fit.delta), kLeastDeviation * unit)),
                 .share = Matrix(1, 1, 1),
                 .density = Matrix(atoms, 1, fit.rho),
                 .centre = Matrix(atoms, 1),
                 .deviation = Matrix(atoms, 1),
                 .scale_shape = kPlainScaleShape,
                 .noise_shape = kPlainNoiseShape};
  const double uses = fit.rho * static_cast<double>(sparse.cols());
  for (Index k = 0; k < atoms && unit > 0; ++k) {
    const auto samples = static_cast<std::size_t>(sparse.cols());
    const auto code = [&](std::size_t p) { return sparse(k, static_cast<Index>(p)) / unit; };
    const double mean = sum_of(samples, code) / uses;
    const double power = sum_of(samples, [&](std::size_t p) { return code(p) * code(p); }) / uses;
    model.centre(k, 0) = unit * std::clamp(mean, -std::sqrt(power), std::sqrt(power));
    model.deviation(k, 0) = unit * std::sqrt(std::max(power - mean * mean, kLeastSpread * power));
  }
  return model;
}

/// All that coding needs of a fit. Throws InputError if any of it is unsound.
Fit dictionary_of(const Fit& fit) {
  const Index rows = fit.f.rows();
  const Index atoms = fit.f.cols();
  require("F", fit.f, rows, atoms);
  require("X_offset", fit.x_offset, atoms, 1);
  if (!fit.intercept.empty()) require("intercept", fit.intercept, rows, 1);
  const FitModel model = fit.model.share.empty() ? plain_model(fit) : fit.model;
  const Index classes = model.share.cols();
  require("noise", model.noise, rows, 1, kNonNegative);
  require("share", model.share, 1, classes, kShare);
  require("density", model.density, atoms, classes, kProbability);
  require("centre", model.centre, atoms, classes);
  require("deviation", model.deviation, atoms, classes, kNonNegative);
  require("scale_shape", model.scale_shape, kPositive);
  require("noise_shape", model.noise_shape, kPositive);
  require("widening", model.widening, kNonNegative);
  return {.f = fit.f, .x_offset = fit.x_offset, .algorithm = fit.algorithm, .intercept = fit.intercept, .model = model};
}

}  // namespace

Fit encode(const Matrix& y, const Fit& dictionary, const EncodeOptions& options) {
  if (options.threads < 1) throw InputError(fmt::format("threads = {} must be at least 1", options.threads));
  check_entries(y);
  const Fit given = dictionary_of(dictionary);
  Matrix data = options.samples_in_rows ? transposed(y) : y;
  if (data.rows() != given.f.rows()) {
    throw InputError(fmt::format("a sample has {} entries, and an atom of the dictionary {}{}", data.rows(),
                                 given.f.rows(), data.cols() == given.f.rows() ? "; transpose the data" : ""));
  }
  const BlasThreads threads(options.threads);
  const double noise = root_mean_square(given.model.noise);
  const double unit = noise > 0 ? std::exp2(std::round(std::log2(noise))) : 1;  // which changes no digit
  divide(data, unit);
  Fit fit = adaptive_encode(data, scaled(given, 1 / unit), options);
  fit.residual = misfit(data, fit) / std::max(seen_power(data), std::numeric_limits<double>::min());
  if (std::isnan(fit.residual)) fit.residual = 0;  // nothing is seen
  if (options.samples_in_rows) fit.z_error = transposed(fit.z_error);
  fit = scaled(std::move(fit), unit);
  fit.rho = dictionary.rho;
  fit.delta = dictionary.delta;
  return fit;
}

}  // namespace spinodal
