#include "learn/full/amp_full.hpp"

#include <algorithm>
#include <cmath>

#include "learn/annealing.hpp"
#include "learn/full/iteration.hpp"
#include "learn/interruption.hpp"
#include "learn/regression.hpp"
#include "learn/settings.hpp"
#include "numerics/linalg.hpp"
#include "numerics/products.hpp"
#include "numerics/vectors.hpp"

namespace spinodal {
namespace {

using full::Guidance;
using full::Iteration;

/// The start without a copy of F. Noise is a share of the second moment of Z, and time a share of the annealing.
constexpr Annealing kExtraNoise{.hot = 0.15, .warm = 0.015, .cold = 1e-4, .slow_share = 0.8};
constexpr double kAnnealedShare = 0.7;  ///< of the steps
constexpr std::int64_t kStepsWithFixedAtoms = 5;
constexpr std::int64_t kStepsBetweenReplacements = 25;
constexpr double kFirstReplacement = 0.3;

/// A noise that is learned starts at no less than this share of the data's power, since it rises only slowly.
constexpr double kLeastFirstNoise = 0.01;

/// The mean square of what went into the activation, from the entries of Y that were seen; NaN if it hides that.
double input_power(const Matrix& y, const Activation& activation) {
  const double power = seen_power(y);
  return power > 0 && activation.information_dimension() > 0 ? power / activation.information_dimension() : kNaN;
}

Guidance guidance_at(std::int64_t step, std::int64_t annealed_steps) {
  if (step >= annealed_steps) return {};
  return {.extra_noise = kExtraNoise.at(static_cast<double>(step) / static_cast<double>(annealed_steps)),
          .hold_f = step <= kStepsWithFixedAtoms};
}

bool replaces_at(std::int64_t step, std::int64_t annealed_steps) {
  const double time = static_cast<double>(step) / static_cast<double>(annealed_steps);
  return step % kStepsBetweenReplacements == 0 && time > kFirstReplacement && time < kExtraNoise.slow_share;
}

/// Columns of Y as atoms. A mean of X adds much the same vector to every column, so they are taken without it, and then
/// shifted until their sum explains it.
Matrix first_atoms(const Lesson& lesson, const Model& model, double x_scale) {
  const double x_mean = x_scale * model.x_prior.mean();
  const auto atoms = static_cast<double>(lesson.seen.atoms);
  Matrix rows = transposed(lesson.seen.y);
  std::vector<double> means(rows.cols());
  for (Index i = 0; x_mean != 0 && i < rows.cols(); ++i) {
    for (const double entry : rows.col(i)) means[i] += std::isnan(entry) ? 0 : entry;
    means[i] /= static_cast<double>(std::max<Index>(count_seen(rows.col(i)), 1));
    for (double& entry : rows.col(i)) entry -= means[i];
  }
  Matrix f = sample_atoms(transposed(rows), lesson.seen.atoms, lesson.seed);
  rescale(std::sqrt(model.f_prior.second_moment()), f.values());
  if (x_mean == 0 || !model.channel(false).activation().linear()) return f;

  // A mean so small that it hardly shows in the rows says little about their sums.
  const double mean_noise =
      (second_moments(lesson.model).z * x_scale * x_scale + lesson.model.delta) / static_cast<double>(rows.rows());
  const double gain = x_mean / (x_mean * x_mean + mean_noise / model.f_prior.second_moment());
  const Matrix sums = product(whole(f), whole(Matrix(f.cols(), 1, 1)));
  for (Index j = 0; j < f.cols(); ++j) {
    for (Index i = 0; i < f.rows(); ++i) f(i, j) += (gain * std::sqrt(atoms) * means[i] - sums(i, 0)) / atoms;
  }
  return f;
}

Iteration first_iteration(const Lesson& lesson, double x_scale, std::int64_t annealed_steps) {
  const Model model(lesson.model);
  Belief f = starting_f(lesson, model);
  if (annealed_steps > 0) f = {first_atoms(lesson, model, x_scale), 0};
  Belief x = starting_x(lesson, model);
  if (lesson.informed == nullptr) {
    rescale(x_scale, x.mean.values());
    x.variance *= x_scale * x_scale;
  }
  return {lesson, f, x, x_scale, guidance_at(0, annealed_steps)};
}

/// With `learn`, fits the scale of X to the data's power and returns it, and makes the first noise a safe one.
double first_guess(Lesson& lesson) {
  const double power = input_power(lesson.seen.y, Activation(lesson.model.activation));
  const double z_power = second_moments(lesson.model).z;
  const double x_scale = std::isnan(power) ? 1 : std::sqrt(power / (z_power + lesson.model.delta));
  lesson.model.delta = x_scale * x_scale * std::max(lesson.model.delta, kLeastFirstNoise * z_power);
  return x_scale;
}

Learned run(const Lesson& given) {
  Lesson lesson = given;
  const bool learning = lesson.setting("learn") != 0;
  const double x_scale = learning ? first_guess(lesson) : 1;
  const auto steps = static_cast<std::int64_t>(lesson.setting("steps"));
  const bool from_nothing = lesson.informed == nullptr && lesson.seen.f_copy.empty();
  const auto annealed_steps =
      static_cast<std::int64_t>(from_nothing ? std::ceil(kAnnealedShare * static_cast<double>(steps)) : 0);

  Iteration amp = first_iteration(lesson, x_scale, annealed_steps);
  if (lesson.observe) lesson.observe(amp.estimate());
  Learned result{.outcome = Outcome::out_of_steps};
  while (result.iterations < steps && result.outcome == Outcome::out_of_steps) {
    const std::int64_t step = ++result.iterations;
    const bool annealing = step < annealed_steps;
    if (annealing && replaces_at(step, annealed_steps)) amp.replace_wasted_atom();
    amp.step(guidance_at(step, annealed_steps));
    if (amp.diverged()) return {.outcome = Outcome::diverged, .iterations = step};
    if (lesson.observe) lesson.observe(amp.estimate());
    if (annealing) continue;
    const double relearned = learning ? amp.learn_parameters() : 0;
    if (std::max(amp.change(), relearned) < lesson.setting("tolerance")) result.outcome = Outcome::converged;
  }
  result.estimate = amp.estimate();
  if (learning) result.learned = {{"rho", amp.parameters().rho}, {"delta", amp.parameters().delta}};
  return result;
}

std::optional<std::string> objection(const Parameters& model, Start /*start*/) {
  if (model.layers.empty()) return std::nullopt;
  return "amp-full has no hidden layers; use amp";
}

Demand demand(const Parameters& model, const Shape& shape, const Assignments& settings, Start start) {
  const auto n = static_cast<double>(shape.n);
  const auto r = static_cast<double>(shape.r);
  const auto p = static_cast<double>(shape.p);
  const double steps = std::get<double>(settings.at("steps"));
  const bool annealed = start == Start::blind && std::isinf(model.eta);
  const double usual_steps =
      annealed || std::get<double>(settings.at("tolerance")) == 0 ? steps : std::min(steps, 150.0);
  const double products = model.eta == 0 ? 4 : 15;
  return {.seconds = usual_steps * (products * 2 * n * r * p / 25e9 + 100e-9 * (n * p + r * p + n * r)),
          .bytes = 8 * (13 * n * p + 12 * r * p + 12 * n * r),
          .most_steps = static_cast<std::int64_t>(steps)};
}

}  // namespace

Method amp_full_method() {
  return {
      .name = "amp-full",
      .help = "approximate message passing as it is written, with a variance for every entry; the reference for amp",
      .revision = "1",
      .keys = {steps_key(1000), tolerance_key(3e-3), damping_key(0.3), overlap_key(), learn_key()},
      .objection = objection,
      .demand = demand,
      .learn = interruptible<run>};
}

}  // namespace spinodal
