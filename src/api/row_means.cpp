#include "api/row_means.hpp"

#include <algorithm>
#include <cmath>

#include "numerics/linalg.hpp"
#include "numerics/products.hpp"
#include "numerics/vectors.hpp"

namespace spinodal {
namespace {

/// Means count once their power is this many times what chance gives them.
constexpr double kTimesChance = 4;

/// Non-negative sparse coefficients put less than this share of the power into the means.
constexpr double kMostPowerFromCoefficients = 0.6;

/// A share of the power that is lost in rounding.
constexpr double kNegligiblePower = 1e-24;

/// What the atoms miss of the means gets an atom of its own once it is this share of the misfit.
constexpr double kShareWorthAnAtom = 0.1;

/// A coefficient counts as zero below this many standard errors of its row's mean.
constexpr double kZeroWithin = 6;

/// Means are corrected, at the price of another fit, once that would remove this share of the misfit.
constexpr double kShareWorthAFit = 0.05;

struct Centred {
  Matrix y;
  Matrix means;             ///< N x 1
  double mean_power = 0;    ///< the means' part of the mean square of an entry
  double spread_power = 0;  ///< the rest
  double chance_power = 0;  ///< the mean_power expected of rows whose true means are 0
};

Centred centre(const Matrix& y) {
  Centred centred{y, Matrix(y.rows(), 1)};
  std::vector<double> counts(y.rows());
  for (Index k = 0; k < y.size(); ++k) {
    if (std::isnan(y.data()[k])) continue;
    centred.means(k % y.rows(), 0) += y.data()[k];
    ++counts[k % y.rows()];
  }
  double seen = 0;
  for (Index i = 0; i < y.rows(); ++i) {
    centred.means(i, 0) /= counts[i];
    seen += counts[i];
  }
  for (Index k = 0; k < y.size(); ++k) {
    const double mean = centred.means(k % y.rows(), 0);
    const double deviation = centred.y.data()[k] -= mean;
    if (std::isnan(deviation)) continue;
    centred.mean_power += mean * mean / seen;
    centred.spread_power += deviation * deviation / seen;
  }
  centred.chance_power = centred.spread_power * static_cast<double>(y.rows()) / seen;
  return centred;
}

/// Centring also took out the chance mean of the sparse part, and so moved its zeros. This is that mean, N x 1.
Matrix mean_of_sparse_part(const Fit& of_centred) {
  const Matrix& x = of_centred.x;
  Matrix mean(x.rows(), 1);
  for (Index k = 0; k < x.rows(); ++k) {
    double squares = 0;
    for (Index j = 0; j < x.cols(); ++j) squares += x(k, j) * x(k, j);
    const double smallest = kZeroWithin * std::sqrt(squares) / static_cast<double>(x.cols());
    // The centred row adds up to 0, and each of its former zeros is now minus the mean.
    double zeros = 0;
    for (Index j = 0; j < x.cols(); ++j) {
      if (std::abs(x(k, j)) <= smallest) {
        ++zeros;
      } else {
        mean(k, 0) += x(k, j);
      }
    }
    mean(k, 0) = zeros > 0 ? mean(k, 0) / zeros : 0;
  }
  return product(whole(of_centred.f), whole(mean), 1 / std::sqrt(x.rows()));
}

/// Adds to every sample the coefficients that come closest to the means.
Fit with_means_in_span(Fit fit, const Matrix& means) {
  const auto f = whole(fit.f);
  const double root = std::sqrt(fit.f.cols());
  if (fit.f.rows() < fit.f.cols()) {
    const Matrix weights = solve_spd(product(f, f.t()), means);
    fit.x_offset = product(f.t(), whole(weights), root);
  } else {
    fit.x_offset = solve_spd(product(f.t(), f), product(f.t(), whole(means), root));
  }
  for (Index j = 0; j < fit.x.cols(); ++j) add_scaled(1, fit.x_offset.values(), fit.x.col(j));
  return fit;
}

/// Adds the means as one more atom, which every sample uses alike.
Fit with_means_as_atom(const Fit& without, const Matrix& means) {
  const Index last = without.f.cols();
  const double length = std::sqrt(mean_square(means));
  Fit fit = without;
  fit.f = Matrix(means.rows(), last + 1);
  std::ranges::copy(without.f.values(), fit.f.data());
  add_scaled(1 / length, means.values(), fit.f.col(last));
  fit.x = Matrix(last + 1, without.x.cols());
  fit.x_offset = Matrix(last + 1, 1);
  fit.x_offset(last, 0) = length * std::sqrt(last + 1);
  for (Index j = 0; j < fit.x.cols(); ++j) {
    for (Index k = 0; k < last; ++k) fit.x(k, j) = without.x(k, j) * std::sqrt(last + 1) / std::sqrt(last);
    fit.x(last, j) = fit.x_offset(last, 0);
  }
  return fit;
}

/// Nats that say, to the precision of the misfit, what is left of the data and what each coefficient is.
double description_length(const Matrix& y, const Fit& fit) {
  const double noise = std::max(misfit(y, fit), kNegligiblePower);
  const auto seen = std::ranges::count_if(y.values(), [](double entry) { return !std::isnan(entry); });
  double nats = 0.5 * static_cast<double>(seen) * std::log(noise);
  for (Index k = 0; k < fit.x.rows(); ++k) {
    const double gain = dot(fit.f.col(k), fit.f.col(k)) / static_cast<double>(fit.x.rows()) / noise;
    const double offset = fit.x_offset.empty() ? 0 : fit.x_offset(k, 0);
    for (Index j = 0; j < fit.x.cols(); ++j) nats += 0.5 * std::log1p(gain * std::pow(fit.x(k, j) - offset, 2));
  }
  return nats;
}

}  // namespace

double misfit(const Matrix& y, const Fit& fit) {
  const Matrix z = product(whole(fit.f), whole(fit.x), 1 / std::sqrt(fit.f.cols()));
  double sum = 0;
  double seen = 0;
  for (Index k = 0; k < y.size(); ++k) {
    if (std::isnan(y.data()[k])) continue;
    sum += std::pow(y.data()[k] - z.data()[k] - (fit.intercept.empty() ? 0 : fit.intercept(k % y.rows(), 0)), 2);
    ++seen;
  }
  return sum / seen;
}

Fit factor_with_means(const Matrix& y, Index atoms, const Factorizer& factor) {
  Centred centred = centre(y);
  if (atoms == 1 || centred.mean_power < kTimesChance * centred.chance_power) return factor(y, atoms);
  if (centred.spread_power < kNegligiblePower) {
    const Fit nothing{.f = Matrix(y.rows(), atoms - 1), .x = Matrix(atoms - 1, y.cols()), .converged = true};
    return with_means_as_atom(nothing, centred.means);
  }
  Fit of_spread = factor(centred.y, atoms);
  std::vector<Fit> readings{with_means_in_span(of_spread, centred.means)};
  const bool outside_span = misfit(y, readings.front()) > (1 + kShareWorthAnAtom) * misfit(centred.y, of_spread);
  if (outside_span) {
    of_spread = factor(centred.y, atoms - 1);
    readings.push_back(with_means_as_atom(of_spread, centred.means));
  }
  if (const Matrix chance = mean_of_sparse_part(of_spread);
      mean_square(chance) > kShareWorthAFit * misfit(centred.y, of_spread)) {
    add_scaled(-1, chance.values(), centred.means.values());
    for (Index j = 0; j < y.cols(); ++j) add_scaled(1, chance.values(), centred.y.col(j));
    const Fit again = factor(centred.y, of_spread.f.cols());
    readings.push_back(outside_span ? with_means_as_atom(again, centred.means)
                                    : with_means_in_span(again, centred.means));
  }
  if (centred.mean_power < kMostPowerFromCoefficients) readings.push_back(factor(y, atoms));
  return *std::ranges::min_element(readings, {}, [&](const Fit& fit) { return description_length(y, fit); });
}

}  // namespace spinodal
