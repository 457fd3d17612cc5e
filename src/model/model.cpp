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

std::vector<InputPower> input_powers(const Parameters& parameters) {
  const Prior x(parameters.x_prior, parameters.rho, parameters.x_mean);
  std::vector<InputPower> powers{{x.second_moment(), x.mean() * x.mean()}};
  for (auto layer = parameters.layers.rbegin(); layer != parameters.layers.rend(); ++layer) {
    const Activation g(layer->activation);
    const InputPower within = powers.front();
    powers.insert(powers.begin(), {g.second_moment(within.total + layer->delta),
                                   g.kernel(within.of_mean, within.total - within.of_mean + layer->delta).value});
  }
  return powers;
}

Errors errors_without_data(const Parameters& parameters) {
  const std::vector<InputPower> inputs = input_powers(parameters);
  const Prior f(parameters.f_prior, parameters.f_rho);
  Errors errors{.x = inputs.back().total - inputs.back().of_mean,
                .f = f.risk(1 / parameters.eta).error,
                .z = f.second_moment() * (inputs.front().total - inputs.front().of_mean)};
  for (const LayerParameters& layer : parameters.layers) errors.inner_f.push_back(1 / (1 + 1 / layer.eta));
  return errors;
}

Errors second_moments(const Parameters& parameters) {
  const std::vector<InputPower> inputs = input_powers(parameters);
  const double f = Prior(parameters.f_prior, parameters.f_rho).second_moment();
  return {inputs.back().total, f, f * inputs.front().total, std::vector<double>(parameters.layers.size(), 1)};
}

}  // namespace spinodal
