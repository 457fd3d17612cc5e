#pragma once

#include <functional>
#include <string>
#include <vector>

#include "spinodal/parameters.hpp"

namespace spinodal {

/// The model at each value of a number. Throws InputError where there is none.
using Models = std::function<Parameters(double)>;

/// Models in a row, along which thresholds are sought. Its positions are positive.
struct Path {
  Models at;
  std::vector<double> positions;  ///< at which it is first sampled, ascending
  Parameters typical;             ///< in which no noise or copy of F that moves is exact
  bool up_is_easier = true;

  /// The number that a position stands for, rising with it. 0 and infinity stand for what lies beyond the ends.
  std::function<double(double)> value = std::identity();
};

/// The model as it is all along that key, whose own value is replaced by an ordinary one. A noise or a copy of F that
/// is scanned is never exact, whatever value the parameters hold.
Parameters scanned_model(const Parameters& parameters, const std::string& along);

/// Over the whole range of one key, with the others held.
Path key_path(const Parameters& parameters, const std::string& key);

/// The same where others move with the key, as far as there is a model. There is one at `known`.
Path tied_path(const Models& models, const std::string& key, double known);

/// Between two finite values of any number.
Path range_path(const Models& models, double from, double to, bool up_is_easier);

}  // namespace spinodal
