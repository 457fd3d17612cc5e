#pragma once

#include <boost/test/unit_test.hpp>
#include <cmath>

/// A Monte Carlo average with its error bar.
class SampleMean {
 public:
  void add(double value) {
    count_ += 1;
    sum_ += value;
    squares_ += value * value;
  }

  /// Within five standard errors, which chance breaks once in a million.
  void check(double expected) const {
    const double mean = sum_ / count_;
    const double error = std::sqrt(std::max(squares_ / count_ - mean * mean, 0.0) / count_);
    BOOST_CHECK_SMALL(mean - expected, 5 * error + 1e-10);
  }

 private:
  double count_ = 0;
  double sum_ = 0;
  double squares_ = 0;
};
