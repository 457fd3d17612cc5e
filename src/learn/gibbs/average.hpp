#pragma once

#include "learn/archive.hpp"

namespace spinodal::gibbs {

/// The mean of a matrix along a chain, and how far it can be trusted.
///
/// The means of the two halves of a run differ by twice the error of the whole mean. Over the many entries of a matrix
/// that one difference is a precise measure, and the error's share of the variance gives the autocorrelation time.
class Average {
 public:
  void add(const Matrix& sample);

  /// Compares the samples since the last call with those before it, which should be about as many.
  void compare_halves();

  /// Empty before the first sample.
  Matrix mean() const;

  /// The integrated autocorrelation time 1 + 2 sum c(t), as of the last comparison: the samples that are worth one
  /// independent one. At least 1; infinite if the matrix never changed; NaN before two halves were compared.
  double time() const { return time_; }

  /// Whether the mean's error is under that share of the variance, by a time that has stopped growing with the run.
  /// One that still grows is the trace of a slower mode, whose weight is unknown.
  bool mixed(double tolerance) const;

  void persist(Archive& archive) {
    archive(origin_, early_, late_, early_count_, late_count_, squares_, time_, time_before_);
  }

 private:
  Matrix origin_;  ///< the first sample; sums are taken from it, so that a tiny variance keeps its digits
  Matrix early_;
  Matrix late_;
  double early_count_ = 0;
  double late_count_ = 0;
  double squares_ = 0;
  double time_ = kNaN;
  double time_before_ = kNaN;
};

}  // namespace spinodal::gibbs
