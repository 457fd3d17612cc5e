// y = values[k] for u in interval k, which runs from edge k - 1 up to and including edge k.

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "model/outputs/output.hpp"
#include "model/through_noises.hpp"

namespace spinodal {
namespace {

/// Edges that mirror each other to this share of their size do so but for a formula's rounding.
constexpr double kRounding = 1e-12;

/// Without the edges at which the value stays.
ActivationParameters merged(const ActivationParameters& given) {
  ActivationParameters kept{.values = {given.values.front() + 0.0}};
  for (std::size_t k = 0; k < given.edges.size(); ++k) {
    if (given.values[k + 1] == kept.values.back()) continue;
    kept.edges.push_back(given.edges[k] + 0.0);
    kept.values.push_back(given.values[k + 1] + 0.0);
  }
  return kept;
}

class Steps final : public DiscreteOutput {
 public:
  explicit Steps(const ActivationParameters& given)
      : DiscreteOutput(merged(given)), next_(count(), count()), previous_(count(), -1) {
    for (int k = count(); k-- > 0;) {
      const auto [later, fresh] = first_with_.try_emplace(values()[k], k);
      if (fresh) continue;
      next_[k] = std::exchange(later->second, k);
      previous_[next_[k]] = k;
    }
  }

  bool even() const override { return mirrored() && std::equal(values().begin(), values().end(), values().rbegin()); }

  double draw(double u, double /*chance*/) const override { return values()[interval_of(0, u)]; }
  bool reaches(double y) const override { return !std::isnan(y) && first_with_.contains(y); }

  Evidence evidence(double y, double omega, double t) const override {
    return in_any(first_with_.at(y), count() - 1, 0, omega, t);
  }

  Integrands averages(const std::vector<Noise>& noises, double q, double v) const override {
    std::vector<double> widths(noises.size());
    std::ranges::transform(noises, widths.begin(), [v](const Noise& noise) { return std::sqrt(v + noise.variance); });
    const double reach = kEdgeReach * std::ranges::max(widths);
    return mean_over_omega(edges(), widths, q, mirrored(), [&](double origin, double offset) {
      const int first = interval_of(origin, offset - reach);
      const int last = interval_of(origin, offset + reach);
      if (first == last) return Integrands{0, v, 0};
      Integrands sum{};
      for (int k = first; k <= last; ++k) {
        if (previous_[k] >= first) continue;  // its value has been counted
        add(sum, weighted(through_noises(noises, v, [&](double t) { return in_any(k, last, origin, offset, t); })));
      }
      return sum;
    });
  }

 private:
  const std::vector<double>& edges() const { return definition().edges; }
  const std::vector<double>& values() const { return definition().values; }
  int count() const { return static_cast<int>(values().size()); }

  /// Whether -u gives the same y as u, once the values are renamed.
  bool mirrored() const {
    const auto opposite = [](double a, double b) { return std::abs(a + b) <= kRounding * std::abs(a); };
    const auto images = [last = count() - 1](int a, int b) { return a + b == last; };
    return std::equal(edges().begin(), edges().end(), edges().rbegin(), opposite) &&
           std::equal(next_.begin(), next_.end(), previous_.rbegin(), images);
  }

  double start_of(int k) const { return k > 0 && k < count() ? edges()[k - 1] : std::copysign(kInfinity, k - 1); }

  int interval_of(double origin, double offset) const {
    const auto above = std::ranges::lower_bound(edges(), offset, {}, [origin](double edge) { return edge - origin; });
    return static_cast<int>(above - edges().begin());
  }

  /// That u ~ N(origin + offset, t) lies in interval k.
  Evidence in_one(int k, double origin, double offset, double t) const {
    const double root = std::sqrt(t);
    const double low = start_of(k);
    const double high = start_of(k + 1);
    const CutNormal cut =
        cut_normal((low - origin - offset) / root, (high - origin - offset) / root, (high - low) / root);
    return {cut.log_mass, cut.mean / root, cut.narrowing / t, t * cut.variance};
  }

  /// That it lies in interval k, or in a later one of the same value up to `last`.
  Evidence in_any(int k, int last, double origin, double offset, double t) const {
    Evidence all = in_one(k, origin, offset, t);
    for (k = next_[k]; k <= last; k = next_[k]) all = either(all, in_one(k, origin, offset, t), t);
    return all;
  }

  std::map<double, int> first_with_;  ///< the first interval of each value
  std::vector<int> next_;             ///< the next interval of the same value, or count()
  std::vector<int> previous_;         ///< the one before, or -1
};

}  // namespace

std::shared_ptr<const DiscreteOutput> make_steps(const ActivationParameters& definition) {
  return std::make_shared<const Steps>(definition);
}

}  // namespace spinodal
