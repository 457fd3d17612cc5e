#include "learn/amp/basis.hpp"

#include <algorithm>
#include <cmath>

#include "learn/amp/knob.hpp"
#include "learn/linalg.hpp"
#include "learn/vectors.hpp"
#include "model/products.hpp"

namespace spinodal::amp {

Basis Basis::principal_axes(const Matrix& y) {
  Basis basis;
  auto sp = eigen_symmetric(product(whole(y), whole(y).t()));
  basis.axes_ = basis.back_ = sp.vectors;
  double w = KNOB(W, 0), a = 0, b = 0; // LAB
  for (double v : sp.values) a += v, b += std::pow(v, 1 - w); // LAB
  if (w > 0) for (Index i = 0; i < y.rows(); ++i) { double k = std::sqrt(a / b * std::pow(sp.values[i], -w)); rescale(k, basis.axes_.col(i)); rescale(1 / k, basis.back_.col(i)); } // LAB
  return basis;
}

Matrix Basis::coordinates(const Matrix& m, Index first, Index count) const {
  if (!axes_.empty()) return product(whole(axes_).t(), columns(m, first, count));
  Matrix block(m.rows(), count);
  std::copy_n(m.col(first).data(), block.size(), block.data());
  return block;
}

Matrix Basis::vectors(Matrix coordinates) const {
  // A block at a time, in place: Z is too large to have twice.
  constexpr Index kBlock = 256;
  for (Index first = 0; first < coordinates.cols() && !axes_.empty(); first += kBlock) {
    const Matrix block = product(whole(back_), columns(coordinates, first, std::min(kBlock, coordinates.cols() - first)));
    std::ranges::copy(block.values(), coordinates.col(first).data());
  }
  return coordinates;
}

}  // namespace spinodal::amp
