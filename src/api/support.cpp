#include "api/support.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "learn/regression.hpp"
#include "spinodal/error.hpp"

namespace spinodal {
namespace {

/// Puts m at `places` of a larger matrix of zeros. An empty one stays empty.
void spread(Matrix& m, const Support& places, Index rows, Index cols) {
  if (m.empty() || (m.rows() == rows && m.cols() == cols)) return;
  Matrix whole(rows, cols);
  for (Index j = 0; j < m.cols(); ++j) {
    for (Index i = 0; i < m.rows(); ++i) whole(places.rows[i], places.cols[j]) = m(i, j);
  }
  m = std::move(whole);
}

/// Nothing says how far off an entry is in a sample that was never seen, or in a row that was seen at most once.
void blank_unknown_errors(Matrix& errors, const Matrix& y) {
  std::vector<Index> in_row(y.rows());
  for (Index at = 0; at < y.size(); ++at) in_row[at % y.rows()] += std::isnan(y.data()[at]) ? 0 : 1;
  for (Index j = 0; j < y.cols(); ++j) {
    const bool unseen = count_seen(y.col(j)) == 0;
    for (Index i = 0; i < y.rows(); ++i) {
      if (unseen || in_row[i] < 2) errors(i, j) = kNaN;
    }
  }
}

}  // namespace

std::vector<Index> all_of(Index count) {
  std::vector<Index> indices(count);
  std::iota(indices.begin(), indices.end(), 0);
  return indices;
}

void check_entries(const Matrix& y) {
  if (y.empty()) throw InputError(fmt::format("the data are empty ({} x {})", y.rows(), y.cols()));
  const auto found = std::ranges::find_if(y.values(), [](double entry) { return std::isinf(entry); });
  if (found == y.values().end()) return;
  const Index at = found - y.values().begin();
  throw InputError(
      fmt::format("the data are infinite at row {}, column {} (counted from 0); mark a missing entry with NaN",
                  at % y.rows(), at / y.rows()));
}

Support support_of(const Matrix& y, bool with_zero_samples) {
  Support support;
  std::vector<bool> row_is_used(y.rows());
  for (Index j = 0; j < y.cols(); ++j) {
    bool is_used = with_zero_samples && count_seen(y.col(j)) > 0;
    for (Index i = 0; i < y.rows(); ++i) {
      if (std::abs(y(i, j)) > 0) row_is_used[i] = is_used = true;
    }
    if (is_used) support.cols.push_back(j);
  }
  for (Index i = 0; i < y.rows(); ++i) {
    if (row_is_used[i]) support.rows.push_back(i);
  }
  return support;
}

Matrix restricted(const Matrix& m, const Support& support) {
  Matrix part(std::ssize(support.rows), std::ssize(support.cols));
  for (Index j = 0; j < part.cols(); ++j) {
    for (Index i = 0; i < part.rows(); ++i) part(i, j) = m(support.rows[i], support.cols[j]);
  }
  return part;
}

Fit extended(Fit part, const Support& support, const Matrix& y) {
  const Index atoms = part.f.cols();
  for (Matrix* const by_row : {&part.f, &part.intercept, &part.model.noise}) {
    spread(*by_row, {support.rows, all_of(by_row->cols())}, y.rows(), by_row->cols());
  }
  for (Matrix* const by_sample : {&part.x, &part.active})
    spread(*by_sample, {all_of(atoms), support.cols}, atoms, y.cols());
  spread(part.z_error, support, y.rows(), y.cols());
  if (!part.z_error.empty()) blank_unknown_errors(part.z_error, y);
  if (part.x_offset.empty()) part.x_offset = Matrix(atoms, 1);
  return part;
}

}  // namespace spinodal
