#include "learn/regression.hpp"

#include <algorithm>
#include <cmath>

#include "learn/learner.hpp"
#include "numerics/products.hpp"

namespace spinodal {
namespace {

Matrix seen_gram(const Matrix& design, std::span<const double> column) {
  Matrix seen(count_seen(column), design.cols());
  double* out = seen.data();
  for (Index j = 0; j < design.cols(); ++j) {
    for (Index i = 0; i < design.rows(); ++i) {
      if (!std::isnan(column[i])) *out++ = design(i, j);
    }
  }
  return product(whole(seen).t(), whole(seen));
}

}  // namespace

void for_each_regression(const Matrix& design, const Matrix& data, const std::stop_token& stop,
                         const std::function<void(const Regression&)>& visit) {
  const Matrix gram = product(whole(design).t(), whole(design));
  const Matrix correlation = product(whole(design).t(), whole(zero_filled(data)));
  for (Index p = 0; p < data.cols(); ++p) {
    check_stop(stop);
    if (count_seen(data.col(p)) == data.rows()) {
      visit({p, gram, correlation.col(p)});
    } else {
      visit({p, seen_gram(design, data.col(p)), correlation.col(p)});
    }
  }
}

Matrix seen_residual(const Matrix& data, const Matrix& design, const Matrix& coefficients, double scale) {
  Matrix residual = product(whole(design), whole(coefficients), -scale);
  for (Index i = 0; i < data.size(); ++i) {
    residual.data()[i] = std::isnan(data.data()[i]) ? 0 : residual.data()[i] + data.data()[i];
  }
  return residual;
}

Matrix zero_filled(Matrix data) {
  for (double& entry : data.values()) entry = std::isnan(entry) ? 0 : entry;
  return data;
}

Index count_seen(std::span<const double> data) {
  return std::ranges::count_if(data, [](double entry) { return !std::isnan(entry); });
}

double seen_power(const Matrix& data) {
  double sum = 0;
  for (const double entry : data.values()) sum += std::isnan(entry) ? 0 : entry * entry;
  return sum / static_cast<double>(std::max<Index>(count_seen(data.values()), 1));
}

}  // namespace spinodal
