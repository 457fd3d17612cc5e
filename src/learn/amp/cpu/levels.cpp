#include "learn/amp/cpu/levels.hpp"

#include <algorithm>
#include <cmath>
#include <map>

namespace spinodal::amp {
namespace {

/// Stands for an open end. It is beyond any z, and finite when it is divided by any standard deviation.
constexpr double kFar = 1e15;

}  // namespace

Levels::Levels(const ActivationParameters& steps) {
  std::map<double, std::vector<std::size_t>> places;
  for (std::size_t k = 0; k < steps.values.size(); ++k) places[steps.values[k]].push_back(k);
  for (const auto& [value, own] : places) {
    values_.push_back(value);
    intervals_.resize(std::max(intervals_.size(), own.size()));
  }
  for (std::size_t turn = 0; turn < intervals_.size(); ++turn) {
    const auto add = [&](double low, double high, double share) {
      Intervals& to = intervals_[turn];
      to.low.push_back(static_cast<float>(low));
      to.high.push_back(static_cast<float>(high));
      to.width.push_back(static_cast<float>(high - low));
      to.share.push_back(static_cast<float>(share));
    };
    for (const auto& [value, own] : places) {
      const std::size_t first_turn = turn % own.size();
      const std::size_t turns = (intervals_.size() - first_turn + own.size() - 1) / own.size();
      const std::size_t k = own[first_turn];
      add(k > 0 ? steps.edges[k - 1] : -kFar, k < steps.edges.size() ? steps.edges[k] : kFar,
          1 / static_cast<double>(turns));
    }
    add(kNaN, kNaN, kNaN);
  }
}

double Levels::number_of(double y) const {
  if (std::isnan(y)) return y;
  const auto found = std::ranges::lower_bound(values_, y);
  return static_cast<double>((found != values_.end() && *found == y ? found : values_.end()) - values_.begin());
}

double Levels::value_of(double number) const {
  return number < static_cast<double>(values_.size()) ? values_[static_cast<std::size_t>(number)] : kNaN;
}

}  // namespace spinodal::amp
