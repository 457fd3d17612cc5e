#include "learn/amp/basis.hpp"

#include <algorithm>
#include <utility>

#include "numerics/linalg.hpp"
#include "numerics/products.hpp"

namespace spinodal::amp {

Basis Basis::principal_axes(const Matrix& y) {
  Spectrum spectrum = eigen_symmetric(product(whole(y), whole(y).t()));
  Basis basis;
  basis.axes_ = std::move(spectrum.vectors);
  basis.powers_ = std::move(spectrum.values);
  return basis;
}

Matrix Basis::coordinates(const Matrix& m, Index first, Index count) const {
  if (!axes_.empty() && !m.empty()) return product(whole(axes_).t(), columns(m, first, count));
  Matrix block(m.rows(), count);
  std::copy_n(m.col(first).data(), block.size(), block.data());
  return block;
}

Matrix Basis::vectors(Matrix coordinates) const {
  // A block at a time, in place: Z is too large to have twice.
  constexpr Index kBlock = 256;
  for (Index first = 0; first < coordinates.cols() && !axes_.empty(); first += kBlock) {
    const Index count = std::min(kBlock, coordinates.cols() - first);
    const Matrix block = product(whole(axes_), columns(coordinates, first, count));
    std::ranges::copy(block.values(), coordinates.col(first).data());
  }
  return coordinates;
}

}  // namespace spinodal::amp
