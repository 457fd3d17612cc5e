#include "learn/adaptive/offset.hpp"

#include <algorithm>
#include <cmath>

#include "numerics/linalg.hpp"
#include "numerics/products.hpp"
#include "numerics/vectors.hpp"

namespace spinodal::adaptive {
namespace {

/// A constant row is held to this share of its value.
constexpr double kConstantWithin = 1e-3;

/// A ridge, as a share of the largest entry on the diagonal. It keeps the offset out of directions that the atoms all
/// but lack, where it would dwarf the codes.
constexpr double kRidge = 1e-7;

Matrix ridge_solution(Matrix normal, const Matrix& right) {
  double largest = 0;
  for (Index k = 0; k < normal.rows(); ++k) largest = std::max(largest, normal(k, k));
  if (largest == 0) return {normal.rows(), 1};
  for (Index k = 0; k < normal.rows(); ++k) normal(k, k) += kRidge * largest;
  return solve_spd(normal, right);
}

}  // namespace

Offset offset_for(const Model& model, const Matrix& codes) {
  const Matrix& atoms = model.atoms;
  const std::vector<double>& mean = model.mean;
  const std::vector<double>& noise = model.noise;
  const Index rows = atoms.rows();
  const auto samples = static_cast<double>(codes.cols());
  std::vector<double> weights(rows);
  Matrix design = atoms;
  Matrix target(rows, 1);
  for (Index i = 0; i < rows; ++i) {
    const double deviation = noise[i] > 0 ? std::sqrt(noise[i]) : kConstantWithin * std::abs(mean[i]);
    weights[i] = deviation > 0 ? 1 / deviation : 0;
    target(i, 0) = weights[i] * mean[i];
    for (Index k = 0; k < atoms.cols(); ++k) design(i, k) *= weights[i];
  }
  const Matrix offset =
      ridge_solution(product(whole(design).t(), whole(design)), product(whole(design).t(), whole(target)));
  std::vector<double> remainder = mean;
  add_scaled(-1, product(whole(atoms), whole(offset)).values(), remainder);

  // By Sherman and Morrison, w = C^-1 m / (1 + m^T C^-1 m) for codes of mean m and covariance C.
  Matrix centre(codes.rows(), 1);
  for (Index p = 0; p < codes.cols(); ++p) add_scaled(1 / samples, codes.col(p), centre.values());
  Matrix spread = codes;
  for (Index p = 0; p < codes.cols(); ++p) add_scaled(-1, centre.values(), spread.col(p));
  add_scaled(1, offset.values(), centre.values());
  const Matrix slope = ridge_solution(product(whole(spread), whole(spread).t(), 1 / samples), centre);
  const double left = 1 / (1 + dot(centre.values(), slope.values()));

  Offset result{atoms, {offset.values().begin(), offset.values().end()}};
  for (Index k = 0; k < atoms.cols(); ++k) add_scaled(left * slope(k, 0), remainder, result.atoms.col(k));
  result.cost = left * sum_of(rows, [&](std::size_t i) { return std::pow(weights[i] * remainder[i], 2); }) /
                static_cast<double>(rows);
  return result;
}

Matrix moves_of_folding(const Model& model, const Matrix& codes) {
  const Offset offset = offset_for(model, codes);
  Matrix shifted = codes;
  for (Index p = 0; p < codes.cols(); ++p) add_scaled(1, offset.codes, shifted.col(p));
  Matrix moves = product(whole(offset.atoms), whole(shifted));
  add_scaled(-1, product(whole(model.atoms), whole(codes)).values(), moves.values());
  for (Index p = 0; p < codes.cols(); ++p) add_scaled(-1, model.mean, moves.col(p));
  return moves;
}

}  // namespace spinodal::adaptive
