#include "learn/amp/settle.hpp"

#include <cmath>

#include "learn/amp/pace.hpp"

namespace spinodal::amp {
namespace {

/// After a search X starts afresh, with this share of the power as extra noise, which then falls by kCooling in the
/// time of an undamped step. F waits for kHoldTime such steps.
constexpr double kFirstHeat = 0.02;
constexpr double kCooling = 0.85;
constexpr double kHoldTime = 10;

/// The noise is left alone for this long, while V comes down from the prior's.
constexpr double kNoiseWait = 5;

template <class T>
Solver<T> start(const Lesson& lesson, const Problem& problem, const SettleOptions& options, Crew& crew) {
  Guess<T> f = guess_f<T>(options.found != nullptr ? *options.found : starting_f(lesson, problem.model));
  if (options.found != nullptr) return {problem, std::move(f), prior_x<T>(problem, crew), crew};
  Guess<T> x = guess_x<T>(starting_x(lesson, problem.model), problem.samples(crew));
  return {problem, std::move(f), std::move(x), crew};
}

/// The noise to add to the model's own.
template <class T>
double least_heat(const Problem& problem, double power) {
  return std::max(kNoiseFloor<T> * power - least_noise(problem.model), 0.0);
}

/// One try. It ends out of steps only with the course.
template <class T>
Outcome iterate(Solver<T>& solver, const Problem& problem, Calibration& calibration, const SettleOptions& options,
                Pace& pace, Course& course) {
  const double floor = least_heat<T>(problem, calibration.power());
  const double slack = std::sqrt(options.tolerance);
  const double noise = least_noise(problem.model);
  double thaw = options.found != nullptr ? kFirstHeat * calibration.power() : 0;
  for (double time = 0; course.steps() < options.last_step; time += pace.damping()) {
    const double heat = std::max(options.learn ? calibration.noise() : 0, floor);
    const bool thawing = thaw > noise + heat;
    const bool holding = options.found != nullptr && time < kHoldTime;
    if (options.learn) solver.x_prior().assume(calibration.density(), calibration.scale());
    const Movement moved =
        course.step(solver, {.damping = pace.damping(), .heat = thawing ? thaw - noise : heat, .hold_f = holding});
    thaw *= std::pow(kCooling, pace.damping());
    if (thawing || holding) {
      if (!pace.steady(moved)) return Outcome::diverged;
      if (options.learn) solver.x_prior().activity();
      continue;
    }
    const std::optional<Outcome> outcome = pace.judge(moved);
    if (outcome == Outcome::diverged) return *outcome;
    bool calibrated = true;
    if (options.learn) {
      calibrated = calibration.fit_prior(solver.x_prior().activity(), slack);
      calibrated = time > kNoiseWait && calibration.fit_noise(moved, pace.damping(), floor, 10 * slack) && calibrated;
    }
    if (outcome && calibrated) return *outcome;
  }
  return Outcome::out_of_steps;
}

}  // namespace

template <class T>
Learned settle(const Lesson& lesson, const Problem& problem, Calibration calibration, const SettleOptions& options,
               Course& course, Crew& crew) {
  Pace pace(options.damping, options.tolerance, calibration.power());
  const Calibration first = calibration;
  for (bool trying = true;; calibration = first) {
    Solver<T> solver = start<T>(lesson, problem, options, crew);
    // When all tries have diverged, the answer is the start: of no use, but finite.
    const Outcome outcome = trying ? iterate(solver, problem, calibration, options, pace, course) : Outcome::diverged;
    if (outcome == Outcome::diverged && trying) {
      trying = course.steps() < options.last_step && pace.retreat();
      continue;
    }
    const double heat = std::max(options.learn ? calibration.noise() : 0, least_heat<T>(problem, calibration.power()));
    Learned learned{.estimate = std::move(solver).finish(heat), .outcome = outcome, .iterations = course.steps()};
    if (options.learn) learned.learned = {{"rho", calibration.density()}, {"delta", calibration.noise()}};
    return learned;
  }
}

template Learned settle<float>(const Lesson&, const Problem&, Calibration, const SettleOptions&, Course&, Crew&);
template Learned settle<double>(const Lesson&, const Problem&, Calibration, const SettleOptions&, Course&, Crew&);

}  // namespace spinodal::amp
