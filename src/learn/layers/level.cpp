#include "learn/layers/level.hpp"

#include "model/hidden.hpp"

namespace spinodal::amp {

std::vector<Level> levels_of(const Lesson& lesson) {
  const Observation& seen = lesson.seen;
  const Parameters& believed = lesson.model;
  const Model model(believed);
  const Shape shape = shape_of(seen.model, seen.atoms);

  std::vector<Level> levels{{seen.y.rows(), shape.hidden.front(), model.f_prior, seen.f_copy, believed.eta,
                             Activation(believed.activation), believed.delta}};
  for (std::size_t k = 0; k < believed.layers.size(); ++k) {
    const LayerParameters& layer = believed.layers[k];
    const Index atoms = k + 1 < shape.hidden.size() ? shape.hidden[k + 1] : seen.atoms;
    levels.push_back({shape.hidden[k], atoms, Prior("gaussian", 1), seen.inner_f_copy.at(k), layer.eta,
                      Activation(layer.activation), layer.delta});
  }

  Moments input{model.x_prior.mean(), model.x_prior.variance()};
  for (auto level = levels.rbegin(); level != levels.rend(); ++level) {
    level->input = input;
    level->power = level->f_prior.second_moment() * input.second();
    const HiddenPosterior unheard = hidden_posterior(level->activation, 0, level->power + level->delta, 0, 0);
    input = {unheard.mean, unheard.variance};
  }
  return levels;
}

}  // namespace spinodal::amp
