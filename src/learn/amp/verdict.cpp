#include "learn/amp/verdict.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "learn/amp/repair.hpp"

namespace spinodal::amp {
namespace {

/// In a locked dictionary the median sample's V is under this share of the power of Z, its fit has used up less than
/// these shares of its seen entries and of the atoms, and the residuals are at most this many times what AMP expects.
constexpr double kLockedVariance = 0.015;
constexpr double kLockedShareOfEntries = 0.75;
constexpr double kLockedShareOfAtoms = 0.5;
constexpr double kLockedMisfit = 1.5;

/// A sample is explained if its h is at least this share of the median's. It uses the atoms whose coefficients lie
/// this many standard deviations from 0.
constexpr double kExplainedWeight = 0.25;
constexpr double kUsedDeviations = 4;

/// An atom is unused if it has under this share of the median atom's uses.
constexpr double kUnusedShare = 0.3;

/// Two atoms are sheared if this share of the samples of one use the other beyond chance, and if chance does that to
/// some pair with a probability under about exp(-kShearSurprise).
constexpr double kShearExcess = 0.3;
constexpr double kShearSurprise = 2;

template <class T>
T median(std::vector<T> values) {
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

/// The relative entropy of one coin to another.
double divergence(double seen, double expected) {
  const auto term = [](double p, double q) { return p > 0 ? p * std::log(p / q) : 0; };
  return term(seen, expected) + term(1 - seen, 1 - expected);
}

/// Which atoms the explained samples use.
class Usage {
 public:
  Usage(const Layer<float>& layer, double least_weight)
      : layer_(layer), least_weight_(least_weight), together_(layer.atoms(), layer.atoms()) {
    const Batching& samples = layer.samples();
    BasicMatrix<float> used(samples.width, layer.atoms());
    for (Index batch = 0; batch < samples.batches(); ++batch) {
      const Index first = samples.first(batch);
      for (Index k = 0; k < layer.atoms(); ++k) {
        const float* const line = layer.x().mean[batch].line(k);
        for (Index l = 0; l < samples.width; ++l) {
          used(l, k) = l < samples.used(batch) && uses(first + l, k, line[l]) ? 1 : 0;
        }
      }
      multiply(1, whole(used).t(), whole(used), 1, together_.data());
    }
    for (Index p = 0; p < samples.count; ++p) explained_ += layer.x().weight[p] >= least_weight ? 1 : 0;
  }

  std::vector<float> counts() const {
    std::vector<float> counts(layer_.atoms());
    for (Index k = 0; k < layer_.atoms(); ++k) counts[k] = together_(k, k);
    return counts;
  }

  /// The most surprising first.
  std::vector<Shear> shears() const {
    const double least = 2 * std::log(static_cast<double>(layer_.atoms())) + kShearSurprise;
    std::vector<std::pair<double, Shear>> suspects;
    for (Index atom = 0; atom < layer_.atoms(); ++atom) {
      for (Index other = 0; other < layer_.atoms(); ++other) {
        const double chance = together_(other, other) / explained_;
        const double share = together_(other, atom) / together_(atom, atom);
        if (other == atom || !(share > chance + kShearExcess * (1 - chance))) continue;
        const double surprise = together_(atom, atom) * divergence(share, chance);
        if (surprise > least) suspects.push_back({surprise, {atom, other}});
      }
    }
    std::ranges::stable_sort(suspects, std::greater(), &std::pair<double, Shear>::first);
    std::vector<Shear> shears;
    std::vector<bool> taken(layer_.atoms());
    for (const auto& suspect : suspects) {
      const Shear& pair = suspect.second;
      if (taken[pair.atom] || taken[pair.other]) continue;
      taken[pair.atom] = taken[pair.other] = true;
      shears.push_back({pair.atom, pair.other, commonest_ratio(pair.atom, pair.other)});
    }
    return shears;
  }

 private:
  bool uses(Index sample, Index atom, double centred) const {
    const double weight = layer_.x().weight[sample];
    const double x = centred + layer_.x().centre();
    return weight >= least_weight_ && x * x * weight * layer_.atom_strength()[atom] > kUsedDeviations * kUsedDeviations;
  }

  /// Of the other's coefficient to the atom's: the middle of the narrowest third of the angles.
  double commonest_ratio(Index atom, Index other) const {
    std::vector<double> angles;
    for (Index p = 0; p < layer_.samples().count; ++p) {
      const double first = layer_.x().mean.at(p, atom);
      const double second = layer_.x().mean.at(p, other);
      if (!uses(p, atom, first) || !uses(p, other, second)) continue;
      angles.push_back(std::atan((second + layer_.x().centre()) / (first + layer_.x().centre())));
    }
    std::ranges::sort(angles);
    const std::size_t span = angles.size() / 3;
    std::size_t best = 0;
    for (std::size_t i = 1; i + span < angles.size(); ++i) {
      if (angles[i + span] - angles[i] < angles[best + span] - angles[best]) best = i;
    }
    return std::tan(angles[best + span / 2]);
  }

  const Layer<float>& layer_;
  double least_weight_;
  double explained_ = 0;
  BasicMatrix<float> together_;  ///< for each pair of atoms, the number of samples that use both
};

}  // namespace

Verdict judge(const Layer<float>& layer, const Movement& moved, double power, double observed) {
  const Index samples = layer.samples().count;
  const auto atoms = static_cast<double>(layer.atoms());
  const auto strengths = layer.atom_strength();
  const double strength = std::reduce(strengths.begin(), strengths.end(), 0.0) / atoms;
  const double alpha = static_cast<double>(layer.rows()) / atoms;
  const std::vector<float> weights(layer.x().weight.begin(), layer.x().weight.begin() + samples);
  std::vector<float> variances(layer.x().variance.begin(), layer.x().variance.begin() + samples);

  Verdict verdict{.cost = moved.g2 / moved.h};
  std::vector<double> fitted(samples);  // the degrees of freedom that a sample has used, over R
  for (Index p = 0; p < samples; ++p) {
    if (weights[p] > 0) verdict.cost -= std::log(weights[p]) / static_cast<double>(samples);
    fitted[p] = weights[p] * strength * variances[p];
  }
  const double typical_variance = median(variances) * strength / alpha;
  verdict.locked = typical_variance < kLockedVariance * power && moved.g2 < kLockedMisfit * moved.h &&
                   median(fitted) < std::min(kLockedShareOfEntries * alpha * observed, kLockedShareOfAtoms);
  if (!verdict.locked) return verdict;
  const Usage usage(layer, kExplainedWeight * median(weights));
  const std::vector<float> counts = usage.counts();
  const std::optional<Index> twin = lesser_twin(layer);
  verdict.uses = median(counts);
  verdict.weakest = twin.value_or(std::ranges::min_element(counts) - counts.begin());
  verdict.spare = twin || counts[verdict.weakest] <= kUnusedShare * verdict.uses;
  verdict.shears = usage.shears();
  return verdict;
}

}  // namespace spinodal::amp
