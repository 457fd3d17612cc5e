#pragma once

#include <optional>
#include <stop_token>

#include "learn/amp/layer.hpp"
#include "learn/amp/observed.hpp"
#include "learn/amp/priors.hpp"
#include "spinodal/instance.hpp"

namespace spinodal::amp {

/// Data, and what the student believes about them. The data, the model and the basis are borrowed.
struct Problem {
  const Observation& seen;
  const Model& model;
  double eta = kInfinity;
  const Basis& basis;      ///< in which the rows of Y and F are held
  bool on_sphere = false;  ///< each atom is held to the norm that its prior expects
  bool counting = false;   ///< whether Entries::activity() is wanted

  /// The noise to allow for the sphere, as a share of the power of Z. The norm of a true atom of N Gaussian entries has
  /// a relative variance of 1/(2N), which a discrete X cannot make up for. This is twice that, for a margin.
  double sphere_noise() const {
    return on_sphere && model.x_prior.information_dimension() == 0 ? 1 / static_cast<double>(seen.y.rows()) : 0;
  }

  Batching samples(const ThreadPool& pool) const {
    return batching_for(seen.y.cols(), seen.y.rows(), seen.atoms, pool.workers());
  }
};

/// The smallest variance among the model's noises.
double least_noise(const Model& model);

/// X at its prior's mean.
template <class T>
Guess<T> prior_x(const Problem& problem, const ThreadPool& pool) {
  const Prior& prior = problem.model.x_prior;
  return {Panels<T>(problem.samples(pool), problem.seen.atoms, static_cast<T>(prior.mean())), prior.variance()};
}

/// One layer between the data and the two priors.
template <class T>
class Solver {
 public:
  /// The problem is borrowed, and the guess of F is in its basis.
  Solver(const Problem& problem, Guess<T> f, Guess<T> x, ThreadPool& pool);

  /// Throws Interruption, between two batches, after a stop.
  Movement step(const StepOptions& options, const std::stop_token& stop = {});

  Layer<T>& layer() { return *layer_; }
  Observed<T>& output() { return *output_; }
  Entries<T>& x_prior() { return x_prior_; }
  Atoms<T>& f_prior() { return f_prior_; }

  /// The posterior means, in the basis of the data. That of Z is for so much more noise than the model has.
  Estimate estimate(double heat);

  /// The same, freeing the state on the way, so that the two are never in memory together.
  Estimate finish(double heat) &&;

 private:
  Panels<T> posterior_z(double heat);

  ThreadPool& pool_;
  const Basis& basis_;
  std::optional<Layer<T>> layer_;
  std::optional<Observed<T>> output_;
  Entries<T> x_prior_;
  Atoms<T> f_prior_;
};

}  // namespace spinodal::amp
