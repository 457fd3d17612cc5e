#include "model/model.hpp"

namespace spinodal {
namespace {

std::vector<RowClass> row_classes(const Parameters& parameters) {
  const Activation activation(parameters.activation);
  const double share = parameters.outlier_share;
  if (parameters.outliers == "rows" && share > 0 && share < 1) {
    return {{1 - share, Channel(activation, {{1, parameters.delta}}, parameters.observed)},
            {share, Channel(activation, {{1, parameters.outlier_delta}}, parameters.observed)}};
  }
  return {{1, Channel(activation, {{1 - share, parameters.delta}, {share, parameters.outlier_delta}},
                      parameters.observed)}};
}

}  // namespace

Model::Model(const Parameters& parameters)
    : x_prior(parameters.x_prior, parameters.rho, parameters.x_mean),
      f_prior(parameters.f_prior, parameters.f_rho),
      rows(row_classes(parameters)) {}

Errors second_moments(const Parameters& parameters) {
  const double x = Prior(parameters.x_prior, parameters.rho, parameters.x_mean).second_moment();
  const double f = Prior(parameters.f_prior, parameters.f_rho).second_moment();
  double input = x;
  for (auto layer = parameters.layers.rbegin(); layer != parameters.layers.rend(); ++layer) {
    input = Activation(layer->activation).second_moment(input + layer->delta);
  }
  return {.x = x, .f = f, .z = f * input, .inner_f = std::vector<double>(parameters.layers.size(), 1)};
}

}  // namespace spinodal
