#include "numerics/quadrature.hpp"

#include <algorithm>
#include <cmath>

#include "numerics/mesh.hpp"

namespace spinodal {
namespace {

constexpr std::array kCuts{1.5, 4.0, 10.0, 27.0};
constexpr std::size_t kCount = std::tuple_size_v<Integrands>;

}  // namespace

Panels& Panels::around(double centre, double scale) {
  const auto cut = [this](double at) {
    if (at > low_ && at < high_) cuts_.push_back(at);
  };
  cut(centre);
  for (const double distance : kCuts) {
    cut(centre - distance * scale);
    cut(centre + distance * scale);
  }
  std::ranges::sort(cuts_);
  cuts_.erase(std::unique(cuts_.begin(), cuts_.end()), cuts_.end());
  return *this;
}

Panels& Panels::sparingly_around(double centre, double scale) {
  constexpr double kNear = 0.3;  // of the distance from the centre
  const auto cut = [&](double distance) {
    const double at = centre + distance * scale;
    if (!(at > low_ && at < high_)) return;
    const auto after = std::ranges::lower_bound(cuts_, at);
    const double room = std::min(*after - at, at - *(after - 1));
    if (room > kNear * std::max(std::abs(distance), 1.0) * scale) cuts_.insert(after, at);
  };
  cut(0);
  for (const double distance : kCuts) {
    cut(-distance);
    cut(distance);
  }
  return *this;
}

void Panels::add_to(Integrands& sum, const std::function<Integrands(double)>& f, const Integrands& least_size) const {
  Integrands size = least_size;
  for (std::size_t k = 0; k < kCount; ++k) size[k] += std::abs(sum[k]);
  add(sum, integrate(f, kUsualTolerance, size));
}

Integrands Panels::integrate(const std::function<Integrands(double)>& f, double tolerance,
                             const Integrands& least_size) const {
  return integrate_between(cuts_, f, tolerance, least_size);
}

}  // namespace spinodal
