#include "theory/noise.hpp"

#include <algorithm>

#include "model/model.hpp"

namespace spinodal {
namespace {

double least_noise(const Parameters& p) {
  return std::min(p.outlier_share < 1 ? p.delta : kInfinity, p.outlier_share > 0 ? p.outlier_delta : kInfinity);
}

}  // namespace

std::size_t noiseless_layers(const Parameters& parameters) {
  if (least_noise(parameters) > 0 || activation_of(parameters).random()) return 0;
  const auto noisy = std::ranges::find_if(parameters.layers, [](const LayerParameters& l) { return l.delta > 0; });
  return 1 + static_cast<std::size_t>(noisy - parameters.layers.begin());
}

bool thresholds_are_exact(const Parameters& p, bool counting_bound_is_reached) {
  const bool some_noisy = (p.outlier_share < 1 && p.delta > 0) || (p.outlier_share > 0 && p.outlier_delta > 0);
  return noiseless_layers(p) > p.layers.size() && (!some_noisy || counting_bound_is_reached);
}

Parameters without_least_noise(Parameters parameters) {
  const double least = least_noise(parameters);
  for (double* noise : {&parameters.delta, &parameters.outlier_delta}) *noise = *noise == least ? 0 : *noise;
  return parameters;
}

}  // namespace spinodal
