#include "learn/sparse/atom_updates.hpp"

#include <algorithm>
#include <vector>

#include "numerics/linalg.hpp"
#include "numerics/products.hpp"
#include "numerics/vectors.hpp"

namespace spinodal::sparse {
namespace {

/// Keeps an atom that few samples use near where it was. A share of the mean diagonal of codes codes^T.
constexpr double kRidge = 1e-3;

}  // namespace

void update_by_least_squares(Fit& fit) {
  Matrix usage = product(whole(fit.codes), whole(fit.codes).t());
  const double ridge = kRidge * mean_square(fit.codes) * static_cast<double>(fit.codes.cols());
  if (ridge == 0) return;
  for (Index j = 0; j < usage.rows(); ++j) usage(j, j) += ridge;
  const Matrix move = transposed(solve_spd(usage, product(whole(fit.codes), whole(fit.residual).t())));
  add_scaled(1, move.values(), fit.atoms.values());
  for (Index j = 0; j < fit.atoms.cols(); ++j) {
    const double length = normalise(fit.atoms.col(j));
    for (Index p = 0; p < fit.codes.cols(); ++p) fit.codes(j, p) *= length;
  }
}

void update_by_rank_one_fits(Fit& fit) {
  std::vector<std::vector<Index>> users(fit.atoms.cols());
  for (Index p = 0; p < fit.codes.cols(); ++p) {
    for (Index j = 0; j < fit.codes.rows(); ++j) {
      if (fit.codes(j, p) != 0) users[j].push_back(p);
    }
  }
  std::vector<double> direction(fit.atoms.rows());
  for (Index j = 0; j < fit.atoms.cols(); ++j) {
    const auto atom = fit.atoms.col(j);
    std::ranges::fill(direction, 0);
    for (const Index p : users[j]) {
      add_scaled(fit.codes(j, p), atom, fit.residual.col(p));
      add_scaled(fit.codes(j, p), fit.residual.col(p), direction);
    }
    if (normalise(direction) > 0) std::ranges::copy(direction, atom.begin());
    for (const Index p : users[j]) {
      fit.codes(j, p) = dot(atom, fit.residual.col(p));
      add_scaled(-fit.codes(j, p), atom, fit.residual.col(p));
    }
  }
}

void update_on_spheres(Fit& fit) {
  const Matrix usage = product(whole(fit.codes), whole(fit.codes).t());
  Matrix pull = product(whole(fit.residual), whole(fit.codes).t());
  std::vector<double> moved(fit.atoms.rows());
  for (Index j = 0; j < fit.atoms.cols(); ++j) {
    if (usage(j, j) == 0) continue;
    const auto atom = fit.atoms.col(j);
    std::ranges::copy(atom, moved.begin());
    add_scaled(1 / usage(j, j), pull.col(j), atom);
    normalise(atom);
    add_scaled(-1, atom, moved);
    for (Index k = j + 1; k < fit.atoms.cols(); ++k) add_scaled(usage(k, j), moved, pull.col(k));
  }
}

}  // namespace spinodal::sparse
