#include "learn/gibbs/joint.hpp"

#include <cmath>
#include <vector>

#include "learn/learner.hpp"
#include "numerics/linalg.hpp"
#include "numerics/products.hpp"
#include "numerics/vectors.hpp"

namespace spinodal::gibbs {
namespace {

/// Overrelaxation (Adler, 1981): a draw lands this share of its old distance beyond the mean, with less fresh noise to
/// match. The law stays exact, and F and X, which hold each other in place, move on sooner.
constexpr double kOvershoot = 0.8;

/// With precision L L^T, turns L^-1 slope into L^T times the move.
void add_noise(Matrix& whitened, Draws& draws) {
  const double fresh = std::sqrt(1 - kOvershoot * kOvershoot);
  for (double& entry : whitened.values()) entry = (1 + kOvershoot) * entry + fresh * draws.normal();
}

std::optional<Matrix> factor(Matrix gram, const Conditional& conditional) {
  rescale(conditional.data_precision, gram.values());
  for (Index j = 0; j < gram.rows(); ++j) gram(j, j) += conditional.prior_precision;
  return cholesky(std::move(gram));
}

/// One factor serves every column, and its inverse makes the solves matrix products.
bool redraw_together(const Conditional& conditional, const Matrix& gram, Matrix& values, Draws& draws) {
  const std::optional<Matrix> l = factor(gram, conditional);
  if (!l) return false;
  Matrix identity(gram.rows(), gram.rows());
  for (Index j = 0; j < gram.rows(); ++j) identity(j, j) = 1;
  const Matrix inverse = solve_lower(*l, std::move(identity));
  Matrix whitened = product(whole(inverse), whole(conditional.slope));
  add_noise(whitened, draws);
  multiply(1, whole(inverse).t(), whole(whitened), 1, values.data());
  return true;
}

Matrix submatrix(const Matrix& m, const std::vector<Index>& rows, const std::vector<Index>& columns) {
  Matrix out(std::ssize(rows), std::ssize(columns));
  double* next = out.data();
  for (const Index column : columns) {
    for (const Index row : rows) *next++ = m(row, column);
  }
  return out;
}

void list_non_zero(std::span<const double> values, bool or_all, std::vector<Index>& places) {
  places.clear();
  for (Index i = 0; i < std::ssize(values); ++i) {
    if (or_all || values[i] != 0) places.push_back(i);
  }
}

}  // namespace

bool redraw_jointly(const Conditional& conditional, Matrix& values, Draws& draws, const std::stop_token& stop) {
  const auto gram_of = [](const Matrix& design) { return product(whole(design).t(), whole(design)); };
  const bool complete = conditional.seen.empty();
  const Matrix gram = complete ? gram_of(conditional.design) : Matrix();
  check_stop(stop);
  if (complete && !conditional.zeros_stay) return redraw_together(conditional, gram, values, draws);

  std::vector<Index> variables;
  std::vector<Index> rows;
  for (Index p = 0; p < values.cols(); ++p) {
    check_stop(stop);
    list_non_zero(values.col(p), !conditional.zeros_stay, variables);
    if (variables.empty()) continue;
    if (!complete) list_non_zero(conditional.seen.col(p), false, rows);
    const std::optional<Matrix> l = factor(
        complete ? submatrix(gram, variables, variables) : gram_of(submatrix(conditional.design, rows, variables)),
        conditional);
    if (!l) return false;
    Matrix move(std::ssize(variables), 1);
    for (Index k = 0; k < move.rows(); ++k) move(k, 0) = conditional.slope(variables[k], p);
    move = solve_lower(*l, std::move(move));
    add_noise(move, draws);
    move = solve_lower_transposed(*l, std::move(move));
    for (Index k = 0; k < move.rows(); ++k) values(variables[k], p) += move(k, 0);
  }
  return true;
}

}  // namespace spinodal::gibbs
