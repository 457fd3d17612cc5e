#include "learn/adaptive/frame.hpp"

#include <algorithm>
#include <cmath>

#include "numerics/vectors.hpp"
#include "spinodal/parameters.hpp"

namespace spinodal::adaptive {
namespace {

/// A sample is huge if it has kHuge times the power of the one at this quantile.
constexpr double kLargeQuantile = 0.9;
constexpr double kHuge = 4;

/// Means count once their power is this many times what chance gives them: over all rows, or in any one.
constexpr double kTimesChance = 4;
constexpr double kTimesChanceInOneRow = 30;

/// A spread under this share of a row's mean is rounding.
constexpr double kRounding = 1e-13;

/// The weighted mean of term(i, p) over each row's seen entries; 0 if it has none.
template <class Term>
std::vector<double> row_means(const Matrix& y, const std::vector<double>& weights, const Term& term) {
  std::vector<double> sums(y.rows());
  std::vector<double> totals(y.rows());
  for (Index p = 0; p < y.cols(); ++p) {
    for (Index i = 0; i < y.rows(); ++i) {
      if (std::isnan(y(i, p))) continue;
      sums[i] += weights[p] * term(i, p);
      totals[i] += weights[p];
    }
  }
  for (Index i = 0; i < y.rows(); ++i) sums[i] = totals[i] > 0 ? sums[i] / totals[i] : 0;
  return sums;
}

/// From each sample's distance to the rows' medians, which no huge sample can move.
std::vector<double> sample_weights(const Matrix& y) {
  std::vector<double> power(y.cols());
  std::vector<double> count(y.cols());
  for (Index i = 0; i < y.rows(); ++i) {
    std::vector<double> row;
    for (Index p = 0; p < y.cols(); ++p) {
      if (!std::isnan(y(i, p))) row.push_back(y(i, p));
    }
    if (row.empty()) continue;
    const double median = upper_median(row);
    const double spread = sum_of(row.size(), [&](std::size_t p) { return std::pow(row[p] - median, 2); });
    for (Index p = 0; p < y.cols() && spread > 0; ++p) {
      if (std::isnan(y(i, p))) continue;
      power[p] += std::pow(y(i, p) - median, 2) / spread * static_cast<double>(row.size());
      ++count[p];
    }
  }
  for (Index p = 0; p < y.cols(); ++p) power[p] /= std::max(count[p], 1.0);
  std::vector<double> ranked = power;
  const auto large = ranked.begin() + static_cast<Index>(kLargeQuantile * static_cast<double>(y.cols()));
  std::ranges::nth_element(ranked, large);
  for (double& weight : power) weight = *large > 0 && weight > kHuge * *large ? kHuge * *large / weight : 1;
  return power;
}

bool beyond_chance(const Matrix& y, const std::vector<double>& weights, const std::vector<double>& means) {
  const auto variances = row_means(y, weights, [&](Index i, Index p) { return std::pow(y(i, p) - means[i], 2); });
  std::vector<double> times_chance(y.rows());
  for (Index at = 0; at < y.size(); ++at) times_chance[at % y.rows()] += std::isnan(y.data()[at]) ? 0 : 1;
  double sum = 0;
  for (Index i = 0; i < y.rows(); ++i) {
    times_chance[i] *= means[i] == 0 ? 0 : means[i] * means[i] / variances[i];
    sum += times_chance[i];
  }
  return sum > kTimesChance * static_cast<double>(y.rows()) || std::ranges::max(times_chance) > kTimesChanceInOneRow;
}

}  // namespace

Model Frame::in_data_units(Model model) const {
  for (Index i = 0; i < model.atoms.rows(); ++i) {
    if (!model.mean.empty()) model.mean[i] = origin[i] + unit[i] * model.mean[i];
    model.noise[i] *= unit[i] * unit[i];
    for (Index k = 0; k < model.atoms.cols(); ++k) model.atoms(i, k) *= unit[i];
  }
  return model;
}

Matrix Frame::in_own_units(Matrix atoms) const {
  for (Index k = 0; k < atoms.cols(); ++k) {
    for (Index i = 0; i < atoms.rows(); ++i) atoms(i, k) = unit[i] > 0 ? atoms(i, k) / unit[i] : 0;
  }
  return atoms;
}

Frame frame_of(const Matrix& y, bool centred) {
  Frame frame{.standard = y, .weights = sample_weights(y)};
  Matrix& standard = frame.standard;
  if (centred) frame.origin = row_means(y, frame.weights, [&](Index i, Index p) { return y(i, p); });
  if (centred && !beyond_chance(y, frame.weights, frame.origin)) frame.origin.clear();
  for (Index p = 0; p < y.cols(); ++p) add_scaled(-1, frame.origin, standard.col(p));

  // For a Gaussian row <y^4> / 3 <y^2> is its variance. For one that is mostly 0 it is the size of the rest.
  const auto second = row_means(y, frame.weights, [&](Index i, Index p) { return std::pow(standard(i, p), 2); });
  const auto kurtosis = row_means(y, frame.weights, [&](Index i, Index p) {
    return second[i] > 0 ? frame.weights[p] * std::pow(std::pow(standard(i, p), 2) / second[i], 2) : 0;
  });
  double power = 0;
  double varying = 0;
  for (Index i = 0; i < y.rows(); ++i) {
    const bool varies = std::sqrt(second[i]) > (frame.origin.empty() ? 0 : kRounding * std::abs(frame.origin[i]));
    const double stretch = std::max(kurtosis[i] / 3, 1.0);
    frame.unit.push_back(varies ? std::sqrt(second[i] * stretch) : 0);
    power += varies ? 1 / stretch : 0;
    varying += varies ? 1 : 0;
  }
  for (double& unit : frame.unit) {
    if (unit > 0) unit *= std::sqrt(power / varying);
    frame.log_units.push_back(unit > 0 ? 2 * std::log(unit) : 0);
  }
  for (Index p = 0; p < y.cols(); ++p) {
    for (Index i = 0; i < y.rows(); ++i) standard(i, p) = frame.unit[i] > 0 ? standard(i, p) / frame.unit[i] : kNaN;
  }
  return frame;
}

}  // namespace spinodal::adaptive
