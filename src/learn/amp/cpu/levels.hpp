#pragma once

#include <vector>

#include "spinodal/parameters.hpp"

namespace spinodal::amp {

/// One interval for each level. A level that has fewer intervals than another repeats them, each with its share.
struct Intervals {
  std::vector<float> low;
  std::vector<float> high;
  std::vector<float> width;
  std::vector<float> share;
};

/// A step function's distinct values, numbered. Single precision holds the numbers exactly, and the values maybe not.
class Levels {
 public:
  explicit Levels(const ActivationParameters& steps);

  /// NaN stays NaN. What the function never gives has a last level, whose response is NaN.
  double number_of(double y) const;
  double value_of(double number) const;

  const std::vector<Intervals>& intervals() const { return intervals_; }

 private:
  std::vector<double> values_;  ///< ascending
  std::vector<Intervals> intervals_;
};

}  // namespace spinodal::amp
