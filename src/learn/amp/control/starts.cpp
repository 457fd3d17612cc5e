#include "learn/amp/control/starts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "numerics/vectors.hpp"

namespace spinodal::amp {
namespace {

/// Behind an even activation a centred X = 0 is a fixed point. A random start of this variance, as a share of the
/// prior's, lets AMP leave it where it is unstable.
constexpr double kNudge = 0.05;

void nudge(Belief& x, const Random& random) {
  std::vector<double> normal(x.mean.rows());
  for (Index j = 0; j < x.mean.cols(); ++j) {
    random.normal(j, normal);
    add_scaled(std::sqrt(kNudge * x.variance), normal, x.mean.col(j));
  }
}

/// Gives each atom the norm that the sphere will hold it to, and its row of X the inverse factor.
void put_on_sphere(Belief& f, Belief& x, const Prior& prior) {
  const double radius = std::sqrt(static_cast<double>(f.mean.rows()) * (prior.second_moment() - f.variance));
  std::vector<double> factors(f.mean.cols(), 1);
  for (Index k = 0; k < f.mean.cols(); ++k) {
    const double length = norm(f.mean.col(k));
    if (length > 0 && radius > 0) factors[k] = radius / length;
    rescale(factors[k], f.mean.col(k));
  }
  for (Index p = 0; p < x.mean.cols(); ++p) {
    std::ranges::transform(x.mean.col(p), factors, x.mean.col(p).begin(), std::divides());
  }
}

/// Of level k among several.
LevelStart layer_start(const FactorGraph& graph, std::size_t k) {
  const LearningProblem& problem = graph.problem;
  const Level& level = graph.levels[k];
  LevelStart start{{Matrix(level.rows, level.atoms), level.f_prior.variance()},
                   {Matrix(level.atoms, problem.seen.y.cols(), level.input.mean), level.input.variance}};
  if (!level.f_copy.empty()) start.f = from_copy(level.f_copy, level.f_prior, level.eta);
  const bool innermost = k + 1 == graph.levels.size();
  if (const Truth* const truth = problem.informed) {
    const auto near = [&](const Matrix& m, const Moments& moments, char name) {
      return blurred(m, moments, problem.setting("overlap"), Random(problem.seed, fmt::format("start {}{}", name, k)));
    };
    Belief f = near(k == 0 ? truth->f : truth->inner_f[k - 1], {0, level.f_prior.variance()}, 'F');
    if (f.variance < start.f.variance) start.f = std::move(f);
    start.input = near(innermost ? truth->x : truth->hidden[k], level.input, 'X');
  } else if (innermost && std::ranges::any_of(graph.levels, &Activation::even, &Level::activation)) {
    nudge(start.input, Random(problem.seed, "start of X"));
  }
  return start;
}

}  // namespace

Starts plain_starts(const FactorGraph& graph) {
  Starts starts;
  if (graph.levels.size() > 1) {
    for (std::size_t k = 0; k < graph.levels.size(); ++k) starts.push_back(layer_start(graph, k));
    return starts;
  }
  starts.push_back({starting_f(graph.problem, graph.model), starting_x(graph.problem, graph.model)});
  if (graph.levels.front().on_sphere) put_on_sphere(starts.front().f, starts.front().input, graph.model.f_prior);
  return starts;
}

}  // namespace spinodal::amp
