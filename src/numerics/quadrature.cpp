#include "numerics/quadrature.hpp"

#include <algorithm>
#include <boost/math/quadrature/gauss_kronrod.hpp>
#include <cmath>

namespace spinodal {
namespace {

constexpr std::array kCuts{1.5, 4.0, 10.0, 27.0};
constexpr std::size_t kCount = std::tuple_size_v<Integrands>;

/// Past this many halvings the error estimate is rounding noise, which no further halving lowers.
constexpr int kMostHalvings = 100;

struct Panel {
  double low;
  double high;
  Integrands value{};
  Integrands error{};
};

Panel apply_rule(const std::function<Integrands(double)>& f, double low, double high) {
  using Kronrod = boost::math::quadrature::gauss_kronrod<double, 21>;
  using Gauss = boost::math::quadrature::gauss<double, 10>;
  const double middle = (low + high) / 2;
  const double half = (high - low) / 2;
  Panel panel{low, high};
  for (std::size_t i = 0; i < Kronrod::abscissa().size(); ++i) {
    const double offset = half * Kronrod::abscissa()[i];
    const Integrands right = f(middle + offset);
    const Integrands left = i == 0 ? Integrands{} : f(middle - offset);
    const double fine = Kronrod::weights()[i];
    const double coarse = i % 2 == 1 ? Gauss::weights()[i / 2] : 0;
    for (std::size_t k = 0; k < kCount; ++k) {
      panel.value[k] += half * fine * (left[k] + right[k]);
      panel.error[k] += half * (fine - coarse) * (left[k] + right[k]);
    }
  }
  return panel;
}

/// The panel to halve next, or the end if every integral is good enough.
std::vector<Panel>::iterator worst_panel(std::vector<Panel>& panels, double tolerance, const Integrands& least_size) {
  for (std::size_t k = 0; k < kCount; ++k) {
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
}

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
  std::vector<Panel> panels;
  for (std::size_t i = 1; i < cuts_.size(); ++i) panels.push_back(apply_rule(f, cuts_[i - 1], cuts_[i]));
  for (int halvings = 0; halvings < kMostHalvings; ++halvings) {
    const auto worst = worst_panel(panels, tolerance, least_size);
    if (worst == panels.end()) break;
    const Panel whole = *worst;
    const double middle = (whole.low + whole.high) / 2;
    *worst = apply_rule(f, whole.low, middle);
    panels.push_back(apply_rule(f, middle, whole.high));
  }
  Integrands sum{};
  for (const Panel& panel : panels) add(sum, panel.value);
  return sum;
}

}  // namespace spinodal
