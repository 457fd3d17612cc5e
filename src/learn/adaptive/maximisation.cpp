#include "learn/adaptive/maximisation.hpp"

#include <algorithm>
#include <cmath>

#include "numerics/vectors.hpp"

namespace spinodal::adaptive {
namespace {

constexpr double kLeastScaleShape = 1;
constexpr double kMostShape = 100;
constexpr double kLeastNoise = 1e-10;  ///< what single precision can resolve
constexpr double kLeastVariance = 1e-12;
constexpr double kDensest = 0.999;

/// The variance of the log of a row's noise, times its entries: twice that of independent residuals.
constexpr double kChanceOfLogNoise = 4;

// What the pool counts for, in non-zero codes or in members of a class.
constexpr double kUsesForDensity = 10;
constexpr double kUsesForVariance = 2;
constexpr double kUsesForCentre = 2;
constexpr double kUsesForClassVariance = 3;
constexpr double kMembersForClassDensity = 5;

double mean_of(std::span<const double> values) {
  return sum_of(values.size(), [&](std::size_t k) { return values[k]; }) / static_cast<double>(values.size());
}

/// The shape of the gamma law that suits these precisions (Minka 2002, "Estimating a gamma distribution").
double shape_of(std::span<const double> precisions, double least) {
  const double mean_log =
      sum_of(precisions.size(), [&](std::size_t p) { return std::log(static_cast<float>(precisions[p])); }) /
      static_cast<double>(precisions.size());
  const double gap = std::max(std::log(mean_of(precisions)) - mean_log, 0.5 / kMostShape);
  return std::max((3 - gap + std::sqrt((gap - 3) * (gap - 3) + 24 * gap)) / (12 * gap), least);
}

/// Noise may be the same in the data's units (a slope of -1 against the log of the unit) or grow with each row's
/// size (0). Above that trend, a row keeps as much of its own value as is not chance.
void fit_noise(const Statistics& sums, const Freedom& freedom, std::span<const double> log_units, Model& model) {
  const std::vector<double>& count = sums.row_count;
  const std::size_t rows = count.size();
  const double entries = sum_of(rows, [&](std::size_t i) { return count[i]; });
  if (entries == 0) return;
  const auto average = [&](const auto& term) {
    return sum_of(rows, [&](std::size_t i) { return count[i] * term(i); }) / entries;
  };
  std::vector<double> own(rows);
  for (std::size_t i = 0; i < rows; ++i) own[i] = std::log(sums.row_misfit[i] / std::max(count[i], 1.0) + kLeastNoise);

  const double middle = average([&](std::size_t i) { return log_units[i]; });
  const double spread = average([&](std::size_t i) { return std::pow(log_units[i] - middle, 2); });
  const double covariance = average([&](std::size_t i) { return (log_units[i] - middle) * own[i]; });
  const double slope = std::clamp(covariance / (spread + kLeastVariance), -1.0, 0.0);
  const auto trend = [&](std::size_t i) { return slope * (log_units[i] - middle); };

  std::vector<double> levels;
  for (std::size_t i = 0; i < rows; ++i) {
    own[i] -= trend(i);
    if (count[i] > 0) levels.push_back(own[i]);
  }
  const double pooled = std::log(average([&](std::size_t i) { return std::exp(own[i]); }));
  const double level = freedom.quiet_rows ? upper_median(std::move(levels)) : pooled;
  const auto chance = [&](std::size_t i) { return kChanceOfLogNoise / std::max(count[i], 1.0); };
  const double scatter = average([&](std::size_t i) { return std::pow(own[i] - level, 2) - chance(i); });
  const double real = freedom.details ? std::max(scatter, 0.0) : 0;
  for (std::size_t i = 0; i < rows; ++i) {
    const double excess = std::max(own[i] - level, 0.0) * real / (real + chance(i));
    model.noise[i] =
        std::max(std::max(std::exp(level), freedom.least_noise) * std::exp(trend(i) + excess), kLeastNoise);
  }
}

/// Sums over non-zero codes, as in Statistics.
struct Uses {
  double count = 0, weight = 0, first = 0, second = 0;

  void add(const Uses& more) {
    count += more.count;
    weight += more.weight;
    first += more.first;
    second += more.second;
  }
  double squares_about(double centre) const { return std::max(second - centre * (2 * first - centre * weight), 0.0); }
};

void fit_slabs(const Statistics& sums, const Freedom& freedom, Model& model) {
  const Index classes = model.density.rows();
  const Index atoms = model.density.cols();
  const auto samples = static_cast<double>(sums.scale_precision.size());
  const auto uses_of = [&](Index c, Index k) {
    return Uses{sums.count(c, k), sums.weight(c, k), sums.first(c, k), sums.second(c, k)};
  };
  std::vector<Uses> of_atom(atoms);
  Uses all;
  for (Index k = 0; k < atoms; ++k) {
    for (Index c = 0; c < classes; ++c) of_atom[k].add(uses_of(c, k));
    all.add(of_atom[k]);
  }
  if (all.count == 0) return;
  const double density = all.count / (samples * static_cast<double>(atoms));
  const double variance = all.second / all.count;
  for (Index k = 0; k < atoms; ++k) {
    const Uses& atom = of_atom[k];
    const double own_density = (atom.count + kUsesForDensity) / (samples + kUsesForDensity / density);
    const double own_variance = (atom.second + kUsesForVariance * variance) / (atom.count + kUsesForVariance);
    for (Index c = 0; c < classes; ++c) {
      const Uses uses = uses_of(c, k);
      const double centre = freedom.details && !model.positive_codes ? uses.first / (uses.weight + kUsesForCentre) : 0;
      const double squares = uses.squares_about(centre) + kUsesForClassVariance * own_variance;
      model.centre(c, k) = centre;
      model.variance(c, k) = std::max(squares / (uses.count + kUsesForClassVariance), kLeastVariance);
      if (!freedom.details) continue;
      const double in_class =
          (uses.count + kMembersForClassDensity * own_density) / (sums.members[c] + kMembersForClassDensity);
      model.density(c, k) = std::min(classes > 1 ? in_class : own_density, kDensest);
    }
  }
  for (Index c = 0; c < classes; ++c) model.share[c] = (sums.members[c] + 1) / (samples + static_cast<double>(classes));
}

}  // namespace

void maximise(Chain& chain, const Freedom& freedom, std::span<const double> log_units) {
  const Statistics sums = chain.statistics();
  Model& model = chain.model();
  fit_noise(sums, freedom, log_units, model);
  fit_slabs(sums, freedom, model);
  if (freedom.details) {
    model.scale_shape = shape_of(sums.scale_precision, kLeastScaleShape);
    model.noise_shape = shape_of(sums.noise_precision, freedom.least_noise_shape);
  }

  // Both precisions get a mean of 1 at once, which EM alone would reach at a crawl.
  const double scale = mean_of(sums.scale_precision);
  const double noise = freedom.details ? mean_of(sums.noise_precision) : 1;
  rescale(1 / scale, model.variance.values());
  rescale(1 / noise, model.noise);
  chain.rescale_samples(scale, noise);
}

}  // namespace spinodal::adaptive
