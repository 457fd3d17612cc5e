#pragma once

#include <optional>

#include "spinodal/parameters.hpp"

namespace spinodal {

enum class Metric { mse_x, mse_f, mse_z };

/// The [success] table: an error under `below` times its variable's second moment.
struct Success {
  std::optional<Metric> metric;  ///< none for the model's own default
  double below = 0.01;
};

/// The chosen metric, or else mse_x if eta is finite, mse_z if both priors are Gaussian, and mse_f otherwise.
Metric success_metric(const Success& success, const Parameters& parameters);

/// The rule at one point of the grid. A NaN error never meets it.
class SuccessTest {
 public:
  SuccessTest(const Success& success, const Parameters& parameters);
  bool operator()(const Errors& errors) const;

 private:
  Metric metric_;
  double limit_;
};

}  // namespace spinodal
