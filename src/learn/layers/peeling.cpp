#include "learn/layers/peeling.hpp"

#include <algorithm>
#include <cmath>

#include "learn/interruption.hpp"
#include "numerics/vectors.hpp"

namespace spinodal::amp {
namespace {

/// A hidden layer is only estimated, and its prior only resembles the true one, so each level assumes at least this
/// share of its power as noise.
constexpr double kLeastNoise = 1e-3;

/// The variance with which an estimate enters the joint stage, as a share of its prior's.
constexpr double kDoubt = 0.02;

/// The entries of g(z), for a centred z, as one of the priors of X.
void resemble(const Activation& g, Parameters& outer) {
  outer.x_prior = g.linear() ? "gaussian" : g.information_dimension() == 0 ? "binary" : "exponential";
  outer.rho = g.information_dimension() == 0 ? 1 : g.information_dimension();
  outer.x_mean = 0;
}

/// Moves estimated hidden values into the range of their activation. Those within `margin` of a flat piece land on it.
void snap(Matrix& hidden, const Activation& g, double margin) {
  if (g.linear()) return;
  for (double& u : hidden.values()) {
    u = g.information_dimension() == 0 ? g(u) : g.even() ? std::max(u, margin) : u > margin ? u : 0;
  }
}

}  // namespace

std::vector<Parameters> stand_ins(const Parameters& model) {
  std::vector<Parameters> levels{model};
  levels.front().layers.clear();
  for (const LayerParameters& layer : model.layers) {
    resemble(Activation(layer.activation), levels.back());
    levels.push_back({.alpha = layer.width,
                      .pi = model.pi,
                      .rho = model.rho,
                      .delta = layer.delta,
                      .eta = layer.eta,
                      .x_prior = model.x_prior,
                      .x_mean = model.x_mean,
                      .activation = layer.activation});
    Parameters& outer = levels[levels.size() - 2];
    outer.alpha /= layer.width;
    outer.pi /= layer.width;
  }
  return levels;
}

Peeled peel(const Lesson& lesson, const std::vector<Level>& levels, const Method& one_layer) {
  const std::vector<Parameters> models = stand_ins(lesson.model);
  Peeled peeled;
  for (std::size_t k = 0; k < levels.size(); ++k) {
    const Level& level = levels[k];
    Observation seen{.model = models[k], .atoms = level.atoms, .f_copy = level.f_copy};
    seen.model.delta = std::max(level.delta, kLeastNoise * level.power);
    if (k == 0) {
      seen.y = lesson.seen.y;
      seen.noisy_rows = lesson.seen.noisy_rows;
    } else {
      seen.y = peeled.starts.back().input.mean;
      snap(seen.y, level.activation, std::sqrt(seen.model.delta));
    }

    // The stand-in's prior has a scale of its own.
    const double scale = std::sqrt(second_moments(seen.model).x / level.input.second());
    if (level.activation.information_dimension() > 0) rescale(scale, seen.y.values());
    seen.model.delta *= scale * scale;
    seen.model.outlier_delta *= scale * scale;

    Learned learned = one_layer.learn({.seen = seen,
                                       .model = seen.model,
                                       .settings = lesson.settings,
                                       .seed = lesson.seed + k,
                                       .threads = lesson.threads,
                                       .stop = lesson.stop});
    if (learned.outcome == Outcome::interrupted) throw Interruption{};
    peeled.steps += learned.iterations;
    rescale(1 / scale, learned.estimate.x.values());
    const double f_doubt = std::min(kDoubt * level.f_prior.variance(), level.eta);
    peeled.starts.push_back({.f = {std::move(learned.estimate.f), f_doubt},
                             .input = {std::move(learned.estimate.x), kDoubt * level.input.variance}});
  }
  return peeled;
}

}  // namespace spinodal::amp
