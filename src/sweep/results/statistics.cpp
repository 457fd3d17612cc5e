#include "sweep/results/statistics.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

namespace spinodal::sweep {
namespace {

constexpr double kTail = 0.025;
constexpr double kQuantile = 1.959963984540054;  // of the standard normal, for that tail

}  // namespace

Description describe_sample(std::span<double> values) {
  if (values.empty() || std::ranges::any_of(values, [](double value) { return std::isnan(value); })) return {};
  std::ranges::sort(values);
  const auto n = static_cast<double>(values.size());
  const double mean = std::accumulate(values.begin(), values.end(), 0.0) / n;
  double squares = 0;
  for (const double value : values) squares += (value - mean) * (value - mean);
  return {.mean = mean,
          .sem = n > 1 ? std::sqrt(squares / (n - 1) / n) : kNaN,
          .median = (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2};
}

Interval wilson_interval(std::size_t successes, std::size_t count) {
  if (count == 0) return {};
  const auto n = static_cast<double>(count);
  const auto k = static_cast<double>(successes);
  const double z2 = kQuantile * kQuantile;
  const double centre = (k + z2 / 2) / (n + z2);
  const double half = kQuantile * std::sqrt(k * (n - k) / n + z2 / 4) / (n + z2);
  return {successes == 0 ? 0 : centre - half, successes == count ? 1 : centre + half};
}

Interval median_interval(std::span<const double> sorted) {
  if (sorted.empty()) return {};
  // The value of rank k, from 0, lies above the median with the probability that Binomial(n, 1/2) is at most k.
  const auto n = static_cast<double>(sorted.size());
  double log_term = -n * std::numbers::ln2;
  double below = std::exp(log_term);
  std::size_t rank = 0;
  for (;; ++rank) {
    const auto k = static_cast<double>(rank);
    log_term += std::log((n - k) / (k + 1));
    below += std::exp(log_term);
    if (below > kTail) break;
  }
  return {sorted[rank], sorted[sorted.size() - 1 - rank]};
}

}  // namespace spinodal::sweep
