#include "learn/score/z_error.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

#include "learn/score/matching.hpp"
#include "model/activation.hpp"
#include "numerics/products.hpp"
#include "numerics/vectors.hpp"

namespace spinodal {
namespace {

/// Z is made this many columns at a time, and never whole.
constexpr Index kBlockColumns = 256;

Matrix layer_product(const Matrix& f, Operand<double> input) {
  return product(whole(f), input, 1 / std::sqrt(static_cast<double>(f.cols())));
}

Matrix true_block(const Truth& truth, Index first, Index count) {
  return layer_product(truth.f, columns(truth.hidden.empty() ? truth.x : truth.hidden.front(), first, count));
}

Matrix estimated_block(const Estimate& estimate, const Parameters& model, Index first, Index count) {
  if (!estimate.z.empty()) {
    Matrix block(estimate.z.rows(), count);
    std::copy_n(estimate.z.col(first).data(), block.size(), block.data());
    return block;
  }
  Matrix hidden;
  Operand<double> input = columns(estimate.x, first, count);
  for (std::size_t k = model.layers.size(); k-- > 0;) {
    hidden = layer_product(estimate.inner_f[k], input);
    const Activation activation(model.layers[k].activation);
    for (double& entry : hidden.values()) entry = activation(entry);
    input = whole(hidden);
  }
  return layer_product(estimate.f, input);
}

bool gives_z(const Estimate& estimate, const Parameters& model) {
  const bool inner = estimate.inner_f.size() == model.layers.size() &&
                     std::ranges::none_of(estimate.inner_f, [](const Matrix& f) { return f.empty(); });
  return !estimate.z.empty() || (!estimate.f.empty() && !estimate.x.empty() && inner);
}

using BlockVisitor = std::function<void(Index first, Matrix& estimated, const Matrix& truth)>;

void for_each_block(const Instance& instance, const Estimate& estimate, const BlockVisitor& visit) {
  const Index samples = instance.seen.y.cols();
  for (Index first = 0; first < samples; first += kBlockColumns) {
    const Index count = std::min(kBlockColumns, samples - first);
    Matrix estimated = estimated_block(estimate, instance.seen.model, first, count);
    visit(first, estimated, true_block(instance.truth, first, count));
  }
}

/// The sign to give each row of the estimate, where an even activation hides it.
std::vector<double> hidden_row_signs(const Instance& instance, const Estimate& estimate) {
  const Index rows = instance.seen.y.rows();
  Matrix estimate_gram(rows, rows);
  Matrix true_gram(rows, rows);
  std::vector<double> overlap(rows);
  for_each_block(instance, estimate, [&](Index /*first*/, Matrix& estimated, const Matrix& truth) {
    multiply(1, whole(estimated), whole(estimated).t(), 1, estimate_gram.data());
    multiply(1, whole(truth), whole(truth).t(), 1, true_gram.data());
    for (Index i = 0; i < truth.size(); ++i) overlap[i % rows] += estimated.data()[i] * truth.data()[i];
  });
  std::vector<double> signs = row_signs(estimate_gram, true_gram);
  fit_factor(signs, overlap, Freedom::sign);
  return signs;
}

}  // namespace

ZErrors z_errors(const Instance& instance, const Estimate& estimate, const Symmetry& symmetry) {
  if (!gives_z(estimate, instance.seen.model)) return {};
  const Matrix& y = instance.seen.y;
  const std::vector<double> signs =
      symmetry.row_signs.front() ? hidden_row_signs(instance, estimate) : std::vector<double>(y.rows(), 1);
  double sum = 0;
  double unseen_sum = 0;
  double unseen = 0;
  for_each_block(instance, estimate, [&](Index first, Matrix& estimated, const Matrix& truth) {
    for (Index p = 0; p < truth.cols(); ++p) {
      for (Index i = 0; i < truth.rows(); ++i) estimated(i, p) *= signs[i];
      if (symmetry.z_column_signs) fit_factor(estimated.col(p), truth.col(p), Freedom::sign);
      for (Index i = 0; i < truth.rows(); ++i) {
        const double error = (estimated(i, p) - truth(i, p)) * (estimated(i, p) - truth(i, p));
        sum += error;
        if (!std::isnan(y(i, first + p))) continue;
        unseen_sum += error;
        unseen += 1;
      }
    }
  });
  // The factors are finite, so a NaN can only be infinity less infinity in their product.
  return {std::isnan(sum) ? kInfinity : sum / static_cast<double>(y.size()), unseen > 0 ? unseen_sum / unseen : kNaN};
}

}  // namespace spinodal
