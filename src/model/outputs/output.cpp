#include "model/outputs/output.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "numerics/gaussian.hpp"

namespace spinodal {
namespace {

/// Edges that are nearer than this many widths share an origin.
constexpr double kLeastCell = 3;

/// An m_hat, times the variance of u, and a Psi under which their absolute accuracy is enough.
constexpr double kLeastInformation = 1e-36;
constexpr double kLeastPsi = 1e-4;

}  // namespace

Integrands mean_over_omega(const std::vector<double>& edges, const std::vector<double>& widths, double q, bool even,
                           const std::function<Integrands(double origin, double offset)>& f) {
  if (q == 0) return f(0, 0);
  const double root = std::sqrt(q);
  const double end = kEdgeReach * root;
  const double begin = even ? 0 : -end;
  const double narrowest = std::ranges::min(widths);
  std::vector<double> origins;
  for (const double edge : edges) {
    if (edge >= begin && edge < end && (origins.empty() || edge - origins.back() > kLeastCell * narrowest)) {
      origins.push_back(edge);
    }
  }
  if (origins.empty()) origins.push_back(0);

  // The cells that weigh most come first, and set the accuracy of the others.
  std::vector<std::size_t> order(origins.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t k) { return std::abs(origins[k]); });
  const double height = (even ? 2 : 1) * std::exp(-kLogSqrtTwoPi) / root;
  Integrands sum{};
  for (const std::size_t k : order) {
    const double origin = origins[k];
    Panels panels(k > 0 ? (origins[k - 1] - origin) / 2 : begin - origin,
                  k + 1 < origins.size() ? (origins[k + 1] - origin) / 2 : end - origin);
    for (const double width : widths) panels.sparingly_around(0, width);
    const auto weighed = [&](double offset) {
      const double distance = (origin + offset) / root;
      return scaled(f(origin, offset), height * std::exp(-distance * distance / 2));
    };
    panels.sparingly_around(-origin, root)
        .add_to(sum, weighed, {kLeastInformation / (q + narrowest * narrowest), 0, kLeastPsi});
  }
  return sum;
}

}  // namespace spinodal
