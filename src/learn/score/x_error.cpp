#include "learn/score/x_error.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "numerics/vectors.hpp"

namespace spinodal {
namespace {

/// Where the sign of each sample is hidden, rows are matched on this many samples, at a cost of its cube.
constexpr Index kSignedSamples = 512;

Matrix rows_as_columns(const Matrix& x, Index samples) {
  Matrix out(samples, x.rows());
  for (Index p = 0; p < samples; ++p) {
    for (Index j = 0; j < x.rows(); ++j) out(p, j) = x(j, p);
  }
  return out;
}

Matching match_rows(const Matrix& estimate, const Matrix& truth, bool column_signs) {
  const Index samples = column_signs ? std::min(kSignedSamples, truth.cols()) : truth.cols();
  Matrix a = rows_as_columns(estimate, samples);
  const Matrix b = rows_as_columns(truth, samples);
  if (column_signs) align_row_signs(a, b);
  return match_columns(a, b, Freedom::scale);
}

/// For each row, the factor that brings its largest entry to 1, so that its squares neither overflow nor vanish.
std::vector<double> inverse_peaks(const Matrix& x) {
  std::vector<double> peaks(x.rows(), std::numeric_limits<double>::min());
  for (Index p = 0; p < x.cols(); ++p) {
    for (Index j = 0; j < x.rows(); ++j) peaks[j] = std::max(peaks[j], std::abs(x(j, p)));
  }
  for (double& peak : peaks) peak = 1 / peak;
  return peaks;
}

/// Reads the estimate in the truth's frame, a sample at a time, since a copy of X would be the largest thing in memory.
struct Frame {
  std::vector<Index> source;
  std::vector<double> factor;
  bool column_signs;

  void read(std::span<const double> estimate, std::span<const double> truth, std::span<double> out) const {
    for (std::size_t j = 0; j < out.size(); ++j) out[j] = factor[j] * estimate[source[j]];
    if (column_signs) fit_factor(out, truth, Freedom::sign);
  }
};

/// Multiplies the factor of each row by its least-squares scale.
void fit_scales(Frame& frame, const Matrix& estimate, const Matrix& truth) {
  std::vector<double> sample(truth.rows());
  std::vector<double> overlap(truth.rows());
  std::vector<double> power(truth.rows());
  for (Index p = 0; p < truth.cols(); ++p) {
    frame.read(estimate.col(p), truth.col(p), sample);
    for (Index j = 0; j < truth.rows(); ++j) {
      overlap[j] += sample[j] * truth(j, p);
      power[j] += sample[j] * sample[j];
    }
  }
  for (Index j = 0; j < truth.rows(); ++j) frame.factor[j] *= power[j] > 0 ? overlap[j] / power[j] : 0;
}

Frame fitted_frame(const Matrix& estimate, const Matrix& truth, const Matching& matching, bool column_signs) {
  const std::vector<double> inverse_peak = inverse_peaks(estimate);
  Frame frame{matching.source, {}, column_signs};
  for (Index j = 0; j < truth.rows(); ++j) {
    frame.factor.push_back(std::copysign(inverse_peak[matching.source[j]], matching.cosine[j]));
  }
  fit_scales(frame, estimate, truth);
  return frame;
}

Frame own_frame(Index atoms, bool column_signs) {
  Frame frame{{}, std::vector<double>(atoms, 1), column_signs};
  for (Index j = 0; j < atoms; ++j) frame.source.push_back(j);
  return frame;
}

}  // namespace

double x_error(const Matrix& estimate, const Matrix& truth, const Symmetry& symmetry,
               const std::optional<Matching>& atoms) {
  const bool signs = symmetry.x_column_signs;
  const Frame frame = symmetry.columns.back() == Freedom::none
                          ? own_frame(truth.rows(), signs)
                          : fitted_frame(estimate, truth, atoms ? *atoms : match_rows(estimate, truth, signs), signs);
  std::vector<double> sample(truth.rows());
  double sum = 0;
  for (Index p = 0; p < truth.cols(); ++p) {
    frame.read(estimate.col(p), truth.col(p), sample);
    sum += squared_distance(sample, truth.col(p));
  }
  return sum / static_cast<double>(truth.size());
}

}  // namespace spinodal
