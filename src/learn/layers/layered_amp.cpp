#include "learn/layers/layered_amp.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "learn/amp/pace.hpp"
#include "learn/amp/threads.hpp"
#include "learn/interruption.hpp"
#include "learn/layers/peeling.hpp"
#include "learn/layers/stack.hpp"

namespace spinodal {
namespace amp {
namespace {

/// The most steps of the joint stage, unless the setting "steps" is given.
constexpr std::int64_t kJointSteps = 2000;

/// Behind an even activation a centred X = 0 is a fixed point. A random start of this variance, as a share of the
/// prior's, lets AMP leave it where it is unstable.
constexpr double kNudge = 0.05;

std::int64_t joint_steps(const Assignments& settings) {
  const auto steps = static_cast<std::int64_t>(std::get<double>(settings.at("steps")));
  return steps > 0 ? steps : kJointSteps;
}

bool needs_peeling(const Parameters& model, Start start) {
  const auto unknown = [](const auto& layer) { return std::isinf(layer.eta); };
  return start == Start::blind && (unknown(model) || std::ranges::any_of(model.layers, unknown));
}

void nudge(Belief& x, const Random& random) {
  std::vector<double> normal(x.mean.rows());
  for (Index j = 0; j < x.mean.cols(); ++j) {
    random.normal(j, normal);
    for (Index i = 0; i < x.mean.rows(); ++i) x.mean(i, j) += std::sqrt(kNudge * x.variance) * normal[i];
  }
}

/// From the copies and the priors, or from near the truth where the start is informed and that is nearer.
std::vector<LevelStart> plain_starts(const Lesson& lesson, const std::vector<Level>& levels) {
  std::vector<LevelStart> starts;
  for (std::size_t k = 0; k < levels.size(); ++k) {
    const Level& level = levels[k];
    LevelStart start{{Matrix(level.rows, level.atoms), level.f_prior.variance()},
                     {Matrix(level.atoms, lesson.seen.y.cols(), level.input.mean), level.input.variance}};
    if (!level.f_copy.empty()) start.f = from_copy(level.f_copy, level.f_prior, level.eta);
    if (const Truth* const truth = lesson.informed) {
      const auto near = [&](const Matrix& m, const Moments& moments, char name) {
        return blurred(m, moments, lesson.setting("overlap"), Random(lesson.seed, fmt::format("start {}{}", name, k)));
      };
      Belief f = near(k == 0 ? truth->f : truth->inner_f[k - 1], {0, level.f_prior.variance()}, 'F');
      if (f.variance < start.f.variance) start.f = std::move(f);
      start.input = near(k + 1 < levels.size() ? truth->hidden[k] : truth->x, level.input, 'X');
    }
    starts.push_back(std::move(start));
  }
  const bool even = std::ranges::any_of(levels, [](const Level& level) { return level.activation.even(); });
  if (even && lesson.informed == nullptr) nudge(starts.back().input, Random(lesson.seed, "start of X"));
  return starts;
}

/// All layers together, to a fixed point. After a divergence it starts again with more damping.
Learned join(const Lesson& lesson, const std::vector<Level>& levels, const std::vector<LevelStart>& starts) {
  const Model model(lesson.model);
  const std::int64_t last_step = joint_steps(lesson.settings);
  const OneBlasThread guard(lesson.threads);
  ThreadPool pool(useful_threads(lesson));
  Pace pace(lesson.setting("damping"), lesson.setting("tolerance"), levels.front().power);
  for (std::int64_t steps = 0;;) {
    Stack stack(lesson, model, levels, starts, pool);
    if (steps == 0 && lesson.observe) lesson.observe(stack.estimate());
    std::optional<Outcome> outcome;
    for (; !outcome && steps < last_step; ++steps) {
      outcome = pace.judge(stack.step(pace.damping()));
      if (lesson.observe) lesson.observe(stack.estimate());
    }
    if (outcome != Outcome::diverged) return {stack.estimate(), outcome.value_or(Outcome::out_of_steps), steps};
    if (steps == last_step || !pace.retreat()) {
      return {Stack(lesson, model, levels, starts, pool).estimate(), Outcome::diverged, steps};
    }
  }
}

Learned learn_layers(const Lesson& lesson, const Method& one_layer) {
  const std::vector<Level> levels = levels_of(lesson);
  if (!needs_peeling(lesson.model, lesson.informed != nullptr ? Start::informed : Start::blind)) {
    return join(lesson, levels, plain_starts(lesson, levels));
  }
  const Peeled peeled = peel(lesson, levels, one_layer);
  Learned learned = join(lesson, levels, peeled.starts);
  learned.iterations += peeled.steps;
  return learned;
}

Demand layered_demand(const Parameters& model, const Shape& shape, const Assignments& settings, Start start,
                      const Method& one_layer) {
  constexpr double kHiddenSeconds = 60e-9;  // for one hidden value's posterior
  constexpr double kUsualSteps = 200;
  constexpr double kCopies = 4;  // of each input, beside the layer's own: the start, the data and the estimates
  const std::vector<Parameters> models = stand_ins(model);
  Demand all{.most_steps = joint_steps(settings)};
  Shape level{.r = shape.n, .p = shape.p};
  for (std::size_t k = 0; k < models.size(); ++k) {
    level.n = std::exchange(level.r, k < shape.hidden.size() ? shape.hidden[k] : shape.r);
    const Demand joint = one_layer.demand(models[k], level, settings, Start::informed);
    all.seconds += 2 * joint.seconds;  // in double precision
    all.bytes += 2 * joint.bytes + kCopies * sizeof(double) * static_cast<double>(level.r * level.p);
    if (needs_peeling(model, start)) all.seconds += one_layer.demand(models[k], level, settings, start).seconds;
    const double steps = std::min(kUsualSteps, static_cast<double>(all.most_steps));
    if (k > 0) all.seconds += steps * kHiddenSeconds * static_cast<double>(level.n * level.p);
  }
  return all;
}

}  // namespace
}  // namespace amp

Method with_hidden_layers(const Method& one_layer) {
  Method method = one_layer;
  method.demand = [one_layer](const Parameters& model, const Shape& shape, const Assignments& settings, Start start) {
    return model.layers.empty() ? one_layer.demand(model, shape, settings, start)
                                : amp::layered_demand(model, shape, settings, start, one_layer);
  };
  method.learn = [one_layer](const Lesson& lesson) -> Learned {
    if (lesson.model.layers.empty()) return one_layer.learn(lesson);
    try {
      return amp::learn_layers(lesson, one_layer);
    } catch (const Interruption&) {
      return {.outcome = Outcome::interrupted};
    }
  };
  return method;
}

}  // namespace spinodal
