#include "learn/amp/settle.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "learn/amp/pace.hpp"
#include "learn/regression.hpp"
#include "model/keys.hpp"
#include "numerics/vectors.hpp"

namespace spinodal::amp {
namespace {

/// After a search X starts afresh, with this share of the power as extra noise, which then falls by kCooling in the
/// time of an undamped step. F waits for kHoldTime such steps.
constexpr double kFirstHeat = 0.02;
constexpr double kCooling = 0.85;
constexpr double kHoldTime = 10;

/// The noise is left alone for this long, while V comes down from the prior's.
constexpr double kNoiseWait = 5;

/// Signs hold a discrete X in place only through the entries of Z within sqrt(V) of 0. With less noise than this share
/// of the power over R, which is a sixteenth of what one wrong entry makes, none would be left, and X would slip.
constexpr double kDiscreteFloor = 0.25;

/// An estimate of Z with this many times the power of Z and of the data has diverged, if not to infinity.
constexpr double kWild = 4;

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

template <class T>
Solver<T> start(const Lesson& lesson, const Problem& problem, const SettleOptions& options, ThreadPool& pool) {
  if (options.found != nullptr) return {problem, guess_f<T>(*options.found), prior_x<T>(problem, pool), pool};
  Belief f = starting_f(lesson, problem.model);
  Belief x = starting_x(lesson, problem.model);
  if (problem.on_sphere) put_on_sphere(f, x, problem.model.f_prior);
  // The beliefs are freed before the solver takes its own memory.
  Guess<T> f_guess = guess_f<T>(std::exchange(f, {}));
  Guess<T> x_guess = guess_x<T>(std::exchange(x, {}), problem.samples(pool));
  return {problem, std::move(f_guess), std::move(x_guess), pool};
}

/// The noise to add to the model's own.
template <class T>
double least_heat(const Problem& problem, double power) {
  const bool discrete = problem.model.x_prior.information_dimension() == 0 &&
                        problem.model.channel(false).activation().information_dimension() == 0;
  const double floor = discrete ? kDiscreteFloor / static_cast<double>(problem.seen.atoms) : kNoiseFloor<T>;
  return std::max(floor * power - least_noise(problem.model), 0.0);
}

/// Tells the solver what has been learned, and returns the heat that stands for the noise. Heat reaches every entry,
/// so it cannot do that beside outliers, which have a noise of their own.
template <class T>
double impart(const Calibration& calibration, const Parameters& model, double floor, Solver<T>& solver) {
  solver.x_prior().assume(calibration.density(), calibration.scale());
  if (model.outlier_share == 0 || model.outlier_share == 1) return std::max(calibration.noise(), floor);
  solver.output().assume(Model(with(model, {{"delta", std::max(calibration.noise() - floor, 0.0)}})));
  return floor;
}

struct Ending {
  Outcome outcome = Outcome::diverged;
  double heat = 0;  ///< of the last step, without a thaw's
};

/// One try. It ends out of steps only with the course.
template <class T>
Ending iterate(Solver<T>& solver, const Parameters& model, const Problem& problem, Calibration& calibration,
               const SettleOptions& options, Pace& pace, Course& course) {
  const double floor = least_heat<T>(problem, calibration.power());
  const double slack = std::sqrt(options.tolerance);
  const double noise = least_noise(problem.model);
  double sphere_noise = problem.sphere_noise() * calibration.power();
  double thaw = options.found != nullptr ? kFirstHeat * calibration.power() : 0;
  double heat = floor;
  bool judging = false;
  for (double time = 0; course.steps() < options.last_step; time += pace.damping()) {
    heat = options.learn ? impart(calibration, model, floor, solver) : std::max(floor, sphere_noise);
    const bool thawing = thaw > (options.learn ? std::max(calibration.noise(), floor) : noise + heat);
    const bool holding = options.found != nullptr && time < kHoldTime;
    const Movement moved =
        course.step(solver, {.damping = pace.damping(), .heat = thawing ? thaw - noise : heat, .hold_f = holding});
    thaw *= std::pow(kCooling, pace.damping());
    if (thawing || holding) {
      if (!pace.steady(moved)) return {};
      if (options.learn) solver.x_prior().activity();
      continue;
    }
    // Once the sphere costs more than what is still unknown, a discrete X is sure enough to set the norms.
    if (moved.variance < sphere_noise) {
      solver.f_prior().leave_sphere();
      thaw = std::exchange(sphere_noise, 0);
      judging = false;
      continue;
    }
    // A step reports the change of the one before, so the first that is judged must not pass for a fixed point.
    if (!std::exchange(judging, true)) pace.reset();
    const std::optional<Outcome> outcome = pace.judge(moved);
    if (outcome == Outcome::diverged) return {};
    bool calibrated = true;
    if (options.learn) {
      calibrated = calibration.fit_prior(solver.x_prior().activity(), slack);
      calibrated = time > kNoiseWait && calibration.fit_noise(moved, pace.damping(), floor, 10 * slack) && calibrated;
    }
    if (outcome && calibrated) return {*outcome, heat};
  }
  return {Outcome::out_of_steps, heat};
}

}  // namespace

template <class T>
Learned settle(const Lesson& lesson, const Problem& problem, Calibration calibration, const SettleOptions& options,
               Course& course, ThreadPool& pool) {
  Pace pace(options.damping, options.tolerance, calibration.power());
  const Calibration first = calibration;
  for (bool trying = true;; calibration = first) {
    Solver<T> solver = start<T>(lesson, problem, options, pool);
    // When all tries have diverged, the answer is the start: of no use, but finite.
    const Ending end = trying ? iterate(solver, lesson.model, problem, calibration, options, pace, course)
                              : Ending{.heat = least_heat<T>(problem, calibration.power())};
    if (end.outcome == Outcome::diverged && trying) {
      trying = course.steps() < options.last_step && pace.retreat();
      continue;
    }
    Learned learned{
        .estimate = std::move(solver).finish(end.heat), .outcome = end.outcome, .iterations = course.steps()};
    const double power = std::max(first.power(), seen_power(problem.seen.y));
    if (mean_square(learned.estimate.z) > kWild * power) learned.outcome = Outcome::diverged;
    if (options.learn) learned.learned = {{"rho", calibration.density()}, {"delta", calibration.noise()}};
    return learned;
  }
}

template Learned settle<float>(const Lesson&, const Problem&, Calibration, const SettleOptions&, Course&, ThreadPool&);
template Learned settle<double>(const Lesson&, const Problem&, Calibration, const SettleOptions&, Course&, ThreadPool&);

}  // namespace spinodal::amp
