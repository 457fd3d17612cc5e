#include "model/laws/mixture.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <utility>

#include "model/definitions.hpp"
#include "numerics/gaussian.hpp"

namespace spinodal {
namespace {

/// What a formula's rounding leaves of a weight, and of a difference of two means, that should be 0.
constexpr double kNoWeight = 1e-15;
constexpr double kNoGap = 1e-12;

/// A mean under this share of the root mean square counts as 0. Its square is below the rounding of the variance.
constexpr double kNoMean = 1e-8;

bool coincide(const Part& part, double mean, double variance) {
  return part.variance == variance && std::abs(part.mean - mean) < kNoGap;
}

std::vector<Part> distinct_parts(const Mixture& mixture) {
  std::vector<Part> given;
  for (std::size_t k = 0; k < mixture.weights.size(); ++k) {
    const double mean = mixture.means.empty() || std::abs(mixture.means[k]) < kNoGap ? 0 : mixture.means[k];
    if (mixture.weights[k] > kNoWeight) given.push_back({mixture.weights[k], mean, mixture.variances[k] + 0.0});
  }
  std::ranges::sort(given, {}, [](const Part& part) { return std::array{part.mean, part.variance, part.weight}; });
  std::vector<Part> parts;
  double total = 0;
  for (const Part& part : given) {
    total += part.weight;
    const auto twin = std::ranges::find_if(parts, [&](const Part& p) { return coincide(p, part.mean, part.variance); });
    if (twin == parts.end()) {
      parts.push_back(part);
    } else {
      twin->weight += part.weight;
    }
  }
  for (Part& part : parts) part.weight /= total;
  return parts;
}

}  // namespace

MixtureLaw::MixtureLaw(const Mixture& mixture) : parts_(distinct_parts(mixture)) {
  for (const Part& part : parts_) {
    log_weights_.push_back(std::log(part.weight));
    mean_ += part.weight * part.mean;
    second_moment_ += part.weight * (part.mean * part.mean + part.variance);
  }
  if (std::abs(mean_) < kNoMean * std::sqrt(second_moment_)) mean_ = 0;
}

bool MixtureLaw::symmetric() const {
  return std::ranges::all_of(parts_, [&](const Part& part) {
    return std::ranges::any_of(parts_, [&](const Part& image) {
      return coincide(image, -part.mean, part.variance) && std::abs(image.weight / part.weight - 1) < kNoMean;
    });
  });
}

/// u picks the part, and what is left of it the value.
double MixtureLaw::sample(double u) const {
  constexpr double kEdge = std::numeric_limits<double>::epsilon() / 4;
  auto part = parts_.begin();
  for (; part + 1 != parts_.end() && u >= part->weight; ++part) u -= part->weight;
  if (part->variance == 0) return part->mean;
  return part->mean + std::sqrt(part->variance) * normal_quantile(std::clamp(u / part->weight, kEdge, 1 - 2 * kEdge));
}

Tilted MixtureLaw::tilt(double a, double b) const {
  // Measured from a guess at x, the parts' exponents keep their differences at any a.
  const double guess = b / (a + 1 / second_moment_);
  const double pull = guess / second_moment_;  // b - a guess
  struct Term {
    double log_weight, mean, variance;
  };
  std::array<Term, kMostParts> terms;
  std::size_t top = 0;
  for (std::size_t k = 0; k < parts_.size(); ++k) {
    const Part& part = parts_[k];
    const double shrink = 1 / (1 + a * part.variance);
    const double away = part.mean - guess;
    const double exponent = shrink * (away * (a * away - 2 * pull) - part.variance * pull * pull);
    terms[k] = {log_weights_[k] - (exponent + std::log1p(a * part.variance)) / 2,
                shrink * (part.mean + part.variance * b), shrink * part.variance};
    if (terms[k].log_weight > terms[top].log_weight) top = k;
  }
  double total = 0;
  double first = 0;
  double second = 0;
  for (std::size_t k = 0; k < parts_.size(); ++k) {
    const double weight = std::exp(terms[k].log_weight - terms[top].log_weight);
    const double gap = terms[k].mean - terms[top].mean;
    total += weight;
    first += weight * gap;
    second += weight * (terms[k].variance + gap * gap);
  }
  const double shift = first / total;
  const double log_sum = terms[top].log_weight + std::log(total);
  return {.mean = terms[top].mean + shift,
          .variance = second / total - shift * shift,
          .log_z = log_sum + guess * (b + pull) / 2,
          .log_fit = log_sum - pull * pull / (2 * a)};
}

}  // namespace spinodal
