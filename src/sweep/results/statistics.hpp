#pragma once

#include <cstddef>
#include <span>

#include "spinodal/parameters.hpp"

namespace spinodal::sweep {

struct Interval {
  double low = kNaN;
  double high = kNaN;
};

/// All NaN for no values or if one is NaN; the standard error needs two.
struct Description {
  double mean = kNaN;
  double sem = kNaN;
  double median = kNaN;
};

/// Sorts the values.
Description describe_sample(std::span<double> values);

/// Wilson's 95% interval for a share.
Interval wilson_interval(std::size_t successes, std::size_t count);

/// The narrowest pair of order statistics, symmetric in rank, that covers the median of any law with a probability of
/// at least 95%. Fewer than six values have none, and give their whole range.
Interval median_interval(std::span<const double> sorted);

}  // namespace spinodal::sweep
