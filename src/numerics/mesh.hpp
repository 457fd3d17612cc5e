#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <span>
#include <vector>

namespace spinodal {

/// A node of the 21-point Gauss-Kronrod rule on [-1, 1], which stands for its mirror image too.
struct KronrodNode {
  double offset;
  double weight;
  double excess;  ///< of that weight over the one in the 10-point Gauss rule
};

/// The first is the centre.
std::span<const KronrodNode> kronrod_nodes();

/// Integrates N functions at once on each interval between ascending cuts, halving the worst until the estimated error
/// of each integral is under `tolerance` times the integral of its absolute value, plus its `least_size`. The estimate
/// is that of the coarser rule, so the result is far better.
template <std::size_t N, class Function>
std::array<double, N> integrate_between(std::span<const double> cuts, const Function& f, double tolerance,
                                        const std::array<double, N>& least_size) {
  // Past this many halvings the error estimate is rounding noise, which no further halving lowers.
  constexpr int kMostHalvings = 100;
  using Values = std::array<double, N>;
  struct Panel {
    double low;
    double high;
    Values value{};
    Values error{};
  };
  const std::span<const KronrodNode> nodes = kronrod_nodes();
  const auto apply_rule = [&](double low, double high) {
    const double middle = (low + high) / 2;
    const double half = (high - low) / 2;
    Panel panel{low, high};
    for (const KronrodNode& node : nodes) {
      const Values right = f(middle + half * node.offset);
      const Values left = node.offset == 0 ? Values{} : f(middle - half * node.offset);
      for (std::size_t k = 0; k < N; ++k) {
        panel.value[k] += half * node.weight * (left[k] + right[k]);
        panel.error[k] += half * node.excess * (left[k] + right[k]);
      }
    }
    return panel;
  };
  std::vector<Panel> panels;
  panels.reserve(2 * cuts.size());
  for (std::size_t i = 1; i < cuts.size(); ++i) panels.push_back(apply_rule(cuts[i - 1], cuts[i]));
  const auto worst_panel = [&] {
    for (std::size_t k = 0; k < N; ++k) {
      double size = least_size[k];
      double error = 0;
      for (const Panel& panel : panels) {
        size += std::abs(panel.value[k]);
        error += std::abs(panel.error[k]);
      }
      if (error > tolerance * size) {
        return std::ranges::max_element(panels, {}, [k](const Panel& panel) { return std::abs(panel.error[k]); });
      }
    }
    return panels.end();
  };
  for (int halvings = 0; halvings < kMostHalvings; ++halvings) {
    const auto worst = worst_panel();
    if (worst == panels.end()) break;
    const double high = worst->high;
    const double middle = (worst->low + high) / 2;
    *worst = apply_rule(worst->low, middle);
    panels.push_back(apply_rule(middle, high));
  }
  Values sum{};
  for (const Panel& panel : panels) {
    for (std::size_t k = 0; k < N; ++k) sum[k] += panel.value[k];
  }
  return sum;
}

/// Standard deviations past which a Gaussian weight is under 1e-17.
inline constexpr double kGaussianReach = 9;

/// An interval with as few cuts as its features need, for integrals that are taken thousands of times and not
/// tabulated. Give the sharpest features first.
class Mesh {
 public:
  /// The results are then good to about 1e-11.
  static constexpr double kUsualTolerance = 1e-7;

  Mesh(double low, double high);

  /// Cuts for a Gaussian of that standard deviation.
  Mesh& bell(double centre, double width);

  /// Cuts for a logistic function of that scale, which is 0 for a corner.
  Mesh& step(double centre, double width);

  /// An integral whose `least_size` is infinite has no say in the halving.
  template <std::size_t N, class Function>
  std::array<double, N> integrate(const Function& f, const std::array<double, N>& least_size,
                                  double tolerance = kUsualTolerance) const {
    return integrate_between<N>(cuts_, f, tolerance, least_size);
  }

 private:
  /// Unless there is one within `slack`.
  void cut(double at, double slack);

  std::vector<double> cuts_;
};

}  // namespace spinodal
