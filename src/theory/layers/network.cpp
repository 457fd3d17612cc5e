#include "theory/layers/network.hpp"

#include <algorithm>
#include <cmath>

#include "model/keys.hpp"
#include "model/model.hpp"
#include "theory/equations.hpp"
#include "theory/noise.hpp"

namespace spinodal {
namespace {

/// The floors, and the values halfway between them and 1 on a logarithmic scale.
constexpr double kFaintSnr = 1e-30;
constexpr double kTrivialSnr = 1e-15;
constexpr double kFaintNoise = 1e-50;
constexpr double kExactVariance = 1e-25;

constexpr double kRoughness = 1e-9;  ///< of the hidden tables

/// Above any fixed point's.
constexpr double kInformedSnr = 1e70;

double variance_of_z(const Network::LayerState& layer, std::size_t c) {
  return Equations::variance(layer.input, layer.f[c]);
}

Risk at_least(const Risk& without_data, double mean_power, double overlap) {
  const double second_moment = without_data.error + without_data.overlap + mean_power;
  const Risk given{(1 - overlap) * second_moment, overlap * second_moment - mean_power};
  return given.error < without_data.error || given.overlap > without_data.overlap ? given : without_data;
}

}  // namespace

Network::Network(const Parameters& parameters)
    : known_(known_matrix(parameters)), pi_(parameters.pi), noiseless_layers_(noiseless_layers(parameters)) {
  Parameters floored = parameters;
  floored.delta = std::max(parameters.delta, kFaintNoise);
  floored.outlier_delta = std::max(parameters.outlier_delta, kFaintNoise);
  const Model model(floored);
  x_prior_ = tabulate(model.x_prior);

  Layer outer{
      .outputs = parameters.alpha, .delta = 0, .copy_snr = 1 / parameters.eta, .f_prior = tabulate(model.f_prior)};
  for (const Equations::Rows& rows : row_tables(model, second_moments(parameters).z)) {
    channels_.push_back(rows.channel);
    outer.rows.push_back({rows.share});
  }
  layers_.push_back(std::move(outer));
  for (const LayerParameters& layer : parameters.layers) {
    layers_.back().inputs = layer.width;
    layers_.push_back({.outputs = layer.width,
                       .delta = std::max(layer.delta, kFaintNoise),
                       .copy_snr = 1 / layer.eta,
                       .f_prior = tabulate(Prior("gaussian", 1)),
                       .hidden = HiddenTable(Activation(layer.activation)),
                       .rows = {Rows{}}});
  }
  layers_.back().inputs = 1;

  const std::vector<InputPower> inputs = input_powers(parameters);
  for (std::size_t k = 0; k < depth(); ++k) layers_[k].mean_power = inputs[k].of_mean;

  size_ = depth();
  for (Layer& layer : layers_) {
    for (Rows& rows : layer.rows) {
      if (std::isfinite(layer.copy_snr)) rows.index = size_++;
    }
  }
}

double Network::roughness() const { return kRoughness; }

LogPoint Network::start(std::size_t informed, double control) const {
  LogPoint snrs(size_, std::log(kFaintSnr));
  snrs.push_back(std::log(control));
  for (std::size_t k = 0; k < informed; ++k) {
    snrs[k] = std::log(kInformedSnr);
    for (const Rows& rows : layers_[k].rows) {
      if (rows.index) snrs[*rows.index] = std::log(kInformedSnr);
    }
  }
  return snrs;
}

Risk Network::respond(std::size_t k, LayerState& layer, double output_snr) const {
  if (k == 0) {
    for (std::size_t c = 0; c < channels_.size(); ++c) {
      layer.m_hat[c] = channels_[c].m_hat(overlap_of_z(0, layer, c), variance_of_z(layer, c));
    }
    return {};
  }
  const HiddenRisk output = layers_[k].hidden->risk(offset(k), layer.input.overlap * layer.f[0].overlap,
                                                    variance_of_z(layer, 0) + layers_[k].delta, output_snr);
  layer.m_hat[0] = output.m_hat;
  return output.risk;
}

Network::State Network::state(LogSnrs snrs) const {
  State state(depth());
  Risk input = x_prior_->centred_risk(std::exp(snrs[depth() - 1]));
  for (std::size_t k = depth(); k-- > 0;) {
    const Layer& layer = layers_[k];
    state[k].input = input;
    for (std::size_t c = 0; c < layer.rows.size(); ++c) {
      const auto& index = layer.rows[c].index;
      state[k].f[c] = layer.f_prior->risk(layer.copy_snr + (index ? std::exp(snrs[*index]) : 0));
    }
    input = respond(k, state[k], k > 0 ? std::exp(snrs[k - 1]) : 0);
  }
  return state;
}

Network::State Network::with_overlap(double overlap) const {
  State given = state(std::vector(size_, -kInfinity));
  for (std::size_t k = 0; k < depth(); ++k) {
    given[k].input = at_least(given[k].input, layers_[k].mean_power, overlap);
    for (std::size_t c = 0; c < layers_[k].rows.size(); ++c) given[k].f[c] = at_least(given[k].f[c], 0, overlap);
  }
  return given;
}

double Network::input_snr(std::size_t k, const LayerState& layer, double control) const {
  double gain = 0;
  for (std::size_t c = 0; c < layers_[k].rows.size(); ++c) {
    gain += layers_[k].rows[c].share * layer.f[c].overlap * layer.m_hat[c];
  }
  return outputs(k, control) / layers_[k].inputs * gain;
}

std::vector<double> Network::snrs_from(const State& state, double control) const {
  std::vector<double> snrs(size_);
  for (std::size_t k = 0; k < depth(); ++k) {
    snrs[k] = kFaintSnr + input_snr(k, state[k], control);
    for (std::size_t c = 0; c < layers_[k].rows.size(); ++c) {
      const double snr = pi(control) / layers_[k].inputs * state[k].input.overlap * state[k].m_hat[c];
      if (const auto& index = layers_[k].rows[c].index) snrs[*index] = kFaintSnr + snr;
    }
  }
  return snrs;
}

std::vector<double> Network::iterate(State& state, double control) const {
  State before = std::move(state);
  for (std::size_t k = 0; k < depth(); ++k) respond(k, before[k], k > 0 ? input_snr(k - 1, before[k - 1], control) : 0);
  std::vector<double> snrs = snrs_from(before, control);
  for (double& snr : snrs) snr = std::log(snr);
  state = this->state(snrs);
  // Each hidden layer pairs its new ratio with what the layer within knew before.
  for (std::size_t k = 1; k < depth(); ++k) state[k - 1].input = respond(k, before[k], std::exp(snrs[k - 1]));
  return snrs;
}

std::size_t Network::exact_layers(const State& state) const {
  std::size_t count = 0;
  while (count < noiseless_layers_ && variance_of_z(state[count], 0) < kExactVariance) ++count;
  return count;
}

Errors Network::errors(const State& state) const {
  // What the faint noise leaves of an error that is 0 without it.
  const double least = exact_layers(state) > 0 ? kExactVariance : kFaintNoise / kTrivialSnr;
  const auto cleaned = [least](double error) { return error < least ? 0 : error; };
  Errors errors{.x = cleaned(state.back().input.error), .f = 0, .z = 0};
  for (std::size_t c = 0; c < channels_.size(); ++c) {
    const LayerState& outer = state.front();
    errors.f += layers_[0].rows[c].share * cleaned(outer.f[c].error);
    errors.z +=
        layers_[0].rows[c].share * cleaned(channels_[c].z_error(overlap_of_z(0, outer, c), variance_of_z(outer, c)));
  }
  for (std::size_t k = 1; k < depth(); ++k) errors.inner_f.push_back(cleaned(state[k].f[0].error));
  return errors;
}

Regime Network::regime(LogSnrs snrs) const {
  const std::size_t exact = exact_layers(state(snrs));
  Regime regime{.trivial = std::ranges::max(snrs) < std::log(kTrivialSnr), .exact_layers = static_cast<int>(exact)};
  for (std::size_t k = 0; k < exact; ++k) {
    const Activation& g = k == 0 ? channels_.front().channel().activation() : layers_[k].hidden->activation();
    if (g.information_dimension() == 0) break;  // nothing within it is fitted to a real number
    ++regime.divergence;
  }
  return regime;
}

double Network::free_entropy(LogSnrs snrs, double control) const {
  const State at = state(snrs);
  double per_sample = 0;
  double matrices = 0;
  for (std::size_t k = 0; k < depth(); ++k) {
    const Layer& layer = layers_[k];
    const double snr = std::exp(snrs[k]);
    const double information =
        k + 1 == depth() ? x_prior_->information(snr)
                         : layers_[k + 1].hidden->information(overlap_of_z(k + 1, at[k + 1], 0),
                                                              variance_of_z(at[k + 1], 0) + layers_[k + 1].delta, snr);
    per_sample += layer.inputs * (snr * at[k].input.error / 2 - information);
    for (std::size_t c = 0; c < layer.rows.size(); ++c) {
      const double rows = outputs(k, control) * layer.rows[c].share;
      if (k == 0) per_sample += rows * channels_[c].psi(overlap_of_z(0, at[0], c), variance_of_z(at[0], c));
      if (!layer.rows[c].index) continue;
      const double f_snr = std::exp(snrs[*layer.rows[c].index]);
      const double learned =
          layer.f_prior->information(f_snr + layer.copy_snr) - layer.f_prior->information(layer.copy_snr);
      matrices += rows * layer.inputs * (f_snr * at[k].f[c].error / 2 - learned);
    }
  }
  return pi(control) * per_sample + matrices;
}

}  // namespace spinodal
