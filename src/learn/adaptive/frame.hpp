#pragma once

#include <vector>

#include "learn/adaptive/model.hpp"

namespace spinodal::adaptive {

/// The data with each row in a unit of its own: y_ip = origin_i + unit_i standard_ip.
struct Frame {
  Matrix standard;             ///< of mean square about 1. A row that never leaves its origin has a unit of 0, and NaN
  std::vector<double> origin;  ///< the rows' means; empty if they are no more than chance, or not wanted
  std::vector<double> unit;
  std::vector<double> log_units;  ///< of their squares; 0 for a unit of 0

  /// Of each sample: 1, or as much less as keeps a huge one from outweighing the others.
  std::vector<double> weights;

  Model in_data_units(Model model) const;
  Matrix in_own_units(Matrix atoms) const;
};

Frame frame_of(const Matrix& y, bool centred);

}  // namespace spinodal::adaptive
