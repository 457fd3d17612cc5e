#include "learn/layers/stack.hpp"

#include <algorithm>
#include <cmath>

#include "learn/amp/solver.hpp"
#include "learn/interruption.hpp"

namespace spinodal::amp {
namespace {

/// The least noise that a layer assumes, as a share of its power.
constexpr double kLeastNoise = 1e-13;

}  // namespace

Stack::Stack(const Lesson& lesson, const Model& model, const std::vector<Level>& levels,
             const std::vector<LevelStart>& starts, ThreadPool& pool)
    : lesson_(lesson),
      pool_(pool),
      heat_(std::max(kLeastNoise * levels.front().power - least_noise(model), 0.0)),
      x_prior_(model.x_prior, pool.workers()) {
  const Batching samples = batching_for(lesson.seen.y.cols(), std::ranges::max_element(levels, {}, &Level::rows)->rows,
                                        std::ranges::max_element(levels, {}, &Level::atoms)->atoms, pool.workers());
  for (std::size_t k = 0; k < levels.size(); ++k) {
    const Level& level = levels[k];
    const bool blind = lesson.informed == nullptr && std::isinf(level.eta);
    floor_.push_back(kLeastNoise * level.power);
    layers_.emplace_back(
        guess_f<double>(starts[k].f), guess_x<double>(starts[k].input, samples),
        LayerOptions{.workers = pool.workers(), .known_f = level.eta == 0, .blind = blind, .x_mean = level.input.mean});
    f_priors_.emplace_back(level.f_prior, level.rows, level.f_copy, level.eta, blind);
    if (k > 0) hidden_.emplace_back(layers_[k], level.activation, std::max(level.delta, floor_[k]), pool.workers());
  }
  data_.emplace(lesson.seen.y, samples, model, lesson.seen.noisy_rows);
}

Movement Stack::step(double damping) {
  for (std::size_t k = 0; k < layers_.size(); ++k) layers_[k].begin({.damping = damping, .heat = k == 0 ? heat_ : 0});
  pool_.for_each(layers_.front().samples().batches(), [&](Share part) {
    check_stop(lesson_.stop);
    for (Layer<double>& layer : layers_) layer.predict(part);
    layers_.front().respond(part, *data_);
    for (std::size_t k = 0; k < hidden_.size(); ++k) {
      layers_[k].update_x(part, hidden_[k]);
      layers_[k + 1].respond(part, hidden_[k]);
    }
    layers_.back().update_x(part, x_prior_);
  });

  // The layers' scales may differ by many powers of ten, so V and h are geometric means, and the two ratios that
  // tell of unrest are the largest of any layer. A NaN is kept.
  const auto raise = [](double& most, double value) { most = value <= most || std::isnan(most) ? most : value; };
  const double share = 1 / static_cast<double>(layers_.size());
  Movement all{.variance = 1, .h = 1};
  for (std::size_t k = 0; k < layers_.size(); ++k) {
    const Movement moved = layers_[k].finish(f_priors_[k]);
    all.variance *= std::pow(moved.variance + floor_[k], share);
    raise(all.change, moved.change / (moved.variance + floor_[k]));
    if (moved.h <= 0) continue;
    all.h *= std::pow(moved.h, share);
    raise(all.g2, moved.g2 / moved.h);
  }
  all.change *= all.variance;
  all.g2 *= all.h;
  return all;
}

Estimate Stack::estimate() {
  Layer<double>& outer = layers_.front();
  Panels<double> z(outer.samples(), outer.rows());
  pool_.for_each(outer.samples().batches(), [&](Share part) { outer.posterior_z(part, *data_, heat_, z[part.batch]); });
  Estimate estimate{.f = outer.f_mean(), .x = layers_.back().x_mean(), .z = z.lanes_as_columns()};
  for (std::size_t k = 1; k < layers_.size(); ++k) estimate.inner_f.push_back(layers_[k].f_mean());
  return estimate;
}

}  // namespace spinodal::amp
