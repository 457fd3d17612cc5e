#include "learn/amp/solver.hpp"

#include "learn/interruption.hpp"

namespace spinodal::amp {

double least_noise(const Model& model) {
  double least = kInfinity;
  for (const RowClass& rows : model.rows) {
    for (const Noise& noise : rows.channel.noises()) least = std::min(least, noise.variance);
  }
  return least;
}

template <class T>
Solver<T>::Solver(const Problem& problem, Guess<T> f, Guess<T> x, ThreadPool& pool)
    : pool_(pool),
      basis_(problem.basis),
      layer_(std::in_place, std::move(f), std::move(x),
             LayerOptions{.workers = pool.workers(),
                          .known_f = problem.eta == 0,
                          .blind = problem.on_sphere,
                          .x_mean = problem.model.x_prior.mean()}),
      output_(std::in_place, problem.seen.y, layer_->samples(), problem.model, problem.seen.noisy_rows, basis_),
      x_prior_(problem.model.x_prior, pool.workers(), problem.counting),
      f_prior_(problem.model.f_prior, layer_->rows(), basis_.coordinates(problem.seen.f_copy), problem.eta,
               problem.on_sphere) {}

template <class T>
Movement Solver<T>::step(const StepOptions& options, const std::stop_token& stop) {
  layer_->begin(options);
  pool_.for_each(layer_->samples().batches(), [&](Share part) {
    check_stop(stop);
    layer_->predict(part);
    layer_->respond(part, *output_);
    layer_->update_x(part, x_prior_);
  });
  Movement moved = layer_->finish(f_prior_);
  moved.misfit = output_->plain_misfit().value_or(moved.misfit);
  return moved;
}

template <class T>
Panels<T> Solver<T>::posterior_z(double heat) {
  Panels<T> z(layer_->samples(), layer_->rows());
  pool_.for_each(layer_->samples().batches(),
                 [&](Share part) { layer_->posterior_z(part, *output_, heat, z[part.batch]); });
  return z;
}

template <class T>
Estimate Solver<T>::estimate(double heat) {
  return {.f = basis_.vectors(layer_->f_mean()),
          .x = layer_->x_mean(),
          .z = basis_.vectors(posterior_z(heat).lanes_as_columns())};
}

template <class T>
Estimate Solver<T>::finish(double heat) && {
  layer_->retire();
  const Panels<T> z = posterior_z(heat);
  output_.reset();
  Estimate estimate{.f = basis_.vectors(layer_->f_mean())};
  const double centre = layer_->x().centre();
  Panels<T> x = layer_->take_x();
  layer_.reset();
  estimate.x = x.lanes_as_columns(centre);
  x = {};
  estimate.z = basis_.vectors(z.lanes_as_columns());
  return estimate;
}

template class Solver<float>;
template class Solver<double>;

}  // namespace spinodal::amp
