#include "learn/start.hpp"

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "learn/spectral.hpp"
#include "numerics/vectors.hpp"

namespace spinodal {
namespace {

/// The share of X that a spectral estimate is taken to explain. AMP corrects it within a few steps.
constexpr double kSpectralOverlap = 0.25;

/// The least error of an informed start, as a share of the variance. Without noise the truth itself is a fixed point,
/// also where it is an unstable one.
constexpr double kLeastBlur = 1e-6;

/// Gives each sample of a spectral estimate the sign that a lopsided prior finds likelier. AMP could not turn it later.
void orient_samples(Matrix& x, const Prior& prior) {
  const double precision = 1 / ((1 - kSpectralOverlap) * prior.variance());
  const auto log_z = [&](double entry) {
    return prior.posterior(kSpectralOverlap * precision, entry * precision).log_z;
  };
  for (Index p = 0; p < x.cols(); ++p) {
    double log_odds = 0;
    for (const double entry : x.col(p)) log_odds += log_z(entry) - log_z(-entry);
    if (log_odds < 0) rescale(-1, x.col(p));
  }
}

}  // namespace

Matrix as_numbers(Matrix y, const Parameters& model) {
  const Channel channel = Model(model).channel(false);
  if (!channel.activation().discrete()) return y;
  const bool even = channel.activation().even();
  const double power = second_moments(model).z;
  std::unordered_map<double, double> numbers;
  for (double& entry : y.values()) {
    if (std::isnan(entry)) continue;
    const auto [number, fresh] = numbers.try_emplace(entry);
    if (fresh) {
      const Response z = channel.respond(entry, 0, power);
      number->second = even ? std::sqrt(z.variance) : power * z.g;
    }
    entry = number->second;
  }
  return y;
}

Belief blurred(const Matrix& truth, const Moments& prior, double overlap, const Random& random) {
  const double known = std::clamp(1 - (1 - overlap) * prior.second() / prior.variance, 0.0, 1 - kLeastBlur);
  const double blur = std::sqrt(known * (1 - known) * prior.variance);
  Matrix mean(truth.rows(), truth.cols());
  for (Index j = 0; j < truth.cols(); ++j) {
    random.normal(j, mean.col(j));
    for (Index i = 0; i < truth.rows(); ++i) {
      mean(i, j) = prior.mean + known * (truth(i, j) - prior.mean) + blur * mean(i, j);
    }
  }
  return {std::move(mean), (1 - known) * prior.variance};
}

Belief from_copy(const Matrix& f_copy, const Prior& prior, double eta) {
  Belief belief{f_copy, 0};
  if (eta == 0) return belief;
  for (double& entry : belief.mean.values()) {
    const Posterior posterior = prior.posterior(1 / eta, entry * std::sqrt(1 + eta) / eta);
    entry = posterior.mean;
    belief.variance += posterior.variance / static_cast<double>(f_copy.size());
  }
  return belief;
}

Belief prior_or_copy(const LearningProblem& problem, const Model& model) {
  const Observation& seen = problem.seen;
  if (seen.f_copy.empty()) return {Matrix(seen.y.rows(), seen.atoms), model.f_prior.variance()};
  return from_copy(seen.f_copy, model.f_prior, problem.model.eta);
}

Belief starting_f(const LearningProblem& problem, const Model& model) {
  const Prior& prior = model.f_prior;
  Belief blind = prior_or_copy(problem, model);
  if (problem.informed == nullptr) return blind;
  Belief informed = blurred(problem.informed->f, prior, problem.setting("overlap"), Random(problem.seed, "start of F"));
  return informed.variance < blind.variance ? std::move(informed) : std::move(blind);
}

Belief starting_x(const LearningProblem& problem, const Model& model) {
  const Observation& seen = problem.seen;
  const Prior& prior = model.x_prior;
  const Random random(problem.seed, "start of X");
  if (problem.informed != nullptr) return blurred(problem.informed->x, prior, problem.setting("overlap"), random);

  const bool stuck = model.channel(false).activation().even() && prior.mean() == 0;
  if (!stuck || seen.f_copy.empty() || !problem.model.layers.empty()) {
    return {Matrix(seen.atoms, seen.y.cols(), prior.mean()), prior.variance()};
  }
  Matrix x = spectral_directions(seen.f_copy, as_numbers(seen.y, problem.model), random, problem.stop);
  rescale(std::sqrt(kSpectralOverlap * prior.variance() * static_cast<double>(seen.atoms)), x.values());
  if (!prior.law().symmetric()) orient_samples(x, prior);
  return {std::move(x), (1 - kSpectralOverlap) * prior.variance()};
}

}  // namespace spinodal
