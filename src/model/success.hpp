#pragma once

#include <optional>

#include "spinodal/parameters.hpp"

namespace spinodal {

enum class Metric { mse_x, mse_f, mse_z };

/// The [success] table: an error under `below` times the one without data.
struct Success {
  std::optional<Metric> metric;  ///< none for the model's own default
  double below = 0.01;
};

/// The chosen metric, or else the first that is worth learning and has a meaning: mse_f if there is no copy of F, mse_x
/// and mse_z. A factor that any rotation leaves as good has no meaning.
Metric success_metric(const Success& success, const Parameters& parameters);

/// The rule at one point of the grid. A NaN error never meets it, and an error of 0 always does.
class SuccessTest {
 public:
  SuccessTest(const Success& success, const Parameters& parameters);
  bool operator()(const Errors& errors) const;

  /// The logarithm of the error over its limit, for finding roots: finite, never 0, and negative for a success.
  double shortfall(const Errors& errors) const;

 private:
  Metric metric_;
  double limit_;
};

}  // namespace spinodal
