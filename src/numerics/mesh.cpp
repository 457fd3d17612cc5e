#include "numerics/mesh.hpp"

#include <boost/math/quadrature/gauss_kronrod.hpp>

namespace spinodal {

std::span<const KronrodNode> kronrod_nodes() {
  static const auto nodes = [] {
    using Kronrod = boost::math::quadrature::gauss_kronrod<double, 21>;
    using Gauss = boost::math::quadrature::gauss<double, 10>;
    std::array<KronrodNode, 11> all{};
    for (std::size_t i = 0; i < all.size(); ++i) {
      const double weight = Kronrod::weights()[i];
      all[i] = {Kronrod::abscissa()[i], weight, weight - (i % 2 == 1 ? Gauss::weights()[i / 2] : 0)};
    }
    return all;
  }();
  return nodes;
}

Mesh::Mesh(double low, double high) {
  constexpr std::size_t kUsualCuts = 24;
  cuts_.reserve(kUsualCuts);
  cuts_.assign({low, high});
}

void Mesh::cut(double at, double slack) {
  if (!(at > cuts_.front() && at < cuts_.back())) return;
  const auto after = std::ranges::lower_bound(cuts_, at);
  if (std::min(*after - at, at - *(after - 1)) > slack) cuts_.insert(after, at);
}

Mesh& Mesh::bell(double centre, double width) {
  cut(centre, 1.5 * width);
  for (const double side : {-width, width}) {
    cut(centre + 4 * side, 1.5 * width);
    cut(centre + 10.5 * side, 2 * width);
  }
  return *this;
}

Mesh& Mesh::step(double centre, double width) {
  cut(centre, 1.5 * width);
  for (const double side : {-width, width}) {
    cut(centre + 8 * side, 4 * width);
    cut(centre + 40 * side, 12 * width);
  }
  return *this;
}

}  // namespace spinodal
