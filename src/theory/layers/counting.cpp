#include "theory/layers/counting.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "model/keys.hpp"
#include "theory/equations.hpp"
#include "theory/noise.hpp"

namespace spinodal {
namespace {

/// Counts this close are equal, but for the rounding of decimal parameters.
constexpr double kRounding = 1e-14;
constexpr double kNarrowing = 1e-6;

/// Real numbers over R in a sample of each layer's output, from Y inward, and then of X.
std::vector<double> real_numbers(const Parameters& parameters, const Model& model) {
  std::vector<double> counts{0};
  for (const RowClass& rows : model.rows)
    counts[0] += parameters.alpha * rows.share * rows.channel.information_dimension();
  for (const LayerParameters& layer : parameters.layers) {
    counts.push_back(layer.width * Activation(layer.activation).information_dimension());
  }
  counts.push_back(model.x_prior.information_dimension());
  return counts;
}

}  // namespace

double layered_counting(const Parameters& parameters) {
  const bool known = known_matrix(parameters);
  Parameters counted = parameters;
  if (known) counted.alpha = 1;
  const Model model(counted);
  const std::vector<double> counts = real_numbers(counted, model);
  const double quiet_rows = row_tables(model, 1).front().share;
  const double in_x = counts.back();

  double bound = 0;
  double in_matrices = 0;  // over R^2, in this layer and those within it
  double inputs = 1;
  for (std::size_t k = parameters.layers.size() + 1; k-- > 0;) {
    if (k == 0 && known) return in_x == 0 ? 0 : in_x / counts.front();
    const double outputs =
        k > 0 ? parameters.layers[k - 1].width : parameters.alpha * quiet_rows * model.f_prior.information_dimension();
    if ((k > 0 ? parameters.layers[k - 1].eta : parameters.eta) > 0) in_matrices += outputs * inputs;
    inputs = outputs;
    if (in_x + in_matrices == 0) continue;
    if (counts[k] <= in_x * (1 + kRounding)) return kInfinity;
    bound = std::max(bound, in_matrices / (counts[k] - in_x));
  }
  return bound;
}

Parameters without_ties(Parameters parameters) {
  if (noiseless_layers(parameters) == 0) return parameters;
  const std::vector<double> counts = real_numbers(parameters, Model(parameters));
  const std::size_t first = known_matrix(parameters) ? 1 : 0;  // the control passes through its ties
  bool tied = false;
  for (std::size_t k = first; k < counts.size(); ++k) {
    for (std::size_t j = k + 1; j < counts.size(); ++j) {
      tied = tied || (counts[k] > 0 && std::abs(counts[k] - counts[j]) <= kNarrowing / 2 * counts[k]);
    }
  }
  return tied ? narrowed(parameters, kNarrowing) : parameters;
}

Parameters narrowed(Parameters parameters, double share) {
  double factor = 1;
  for (auto layer = parameters.layers.rbegin(); layer != parameters.layers.rend(); ++layer) {
    layer->width *= factor -= share;
  }
  parameters.alpha *= factor - share;
  return parameters;
}

}  // namespace spinodal
