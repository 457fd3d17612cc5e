#include "learn/amp/amp.hpp"

#include <algorithm>
#include <cmath>

#include "learn/amp/search.hpp"
#include "learn/amp/settle.hpp"
#include "learn/amp/threads.hpp"
#include "learn/score/matching.hpp"
#include "learn/settings.hpp"
#include "model/keys.hpp"
#include "numerics/vectors.hpp"

namespace spinodal {
namespace amp {
namespace {

/// The most steps of each stage, unless the setting "steps" is given.
constexpr std::int64_t kSettleSteps = 2000;
constexpr std::int64_t kSearchSteps = 18000;

/// Of the steps that are given, a search leaves at least one in so many for settling.
constexpr std::int64_t kSettleOneIn = 4;

/// Finding the principal axes of more rows than this would take seconds, in which a stop would go unheeded.
constexpr Index kMostRowsToTurn = 1024;

/// From a copy of F that is any worse than this, plain AMP sticks where a search does not.
constexpr double kLargestPlainEta = 0.3;

/// The most steps.
struct Budget {
  std::int64_t search = 0;
  std::int64_t settle = 0;
  std::int64_t total = 0;
};

/// With a fixed damping, a copy of F gets plain AMP, which is what state evolution describes.
bool needs_search(const Parameters& model, const Assignments& settings, Start start) {
  if (start == Start::informed) return false;
  if (std::isinf(model.eta)) return true;
  return model.eta > kLargestPlainEta && std::get<double>(settings.at("damping")) == 0 &&
         !rotation_free(with(model, {{"eta", kInfinity}}));
}

Budget budget_for(const Parameters& model, const Assignments& settings, Start start) {
  const auto steps = static_cast<std::int64_t>(std::get<double>(settings.at("steps")));
  const std::int64_t settle = steps > 0 ? steps : kSettleSteps;
  if (!needs_search(model, settings, start)) return {.settle = settle, .total = settle};
  if (steps == 0) return {.search = kSearchSteps, .settle = settle, .total = kSearchSteps + settle};
  const std::int64_t kept = std::min(kSettleSteps, (steps + kSettleOneIn - 1) / kSettleOneIn);
  return {.search = steps - kept, .settle = settle, .total = steps};
}

/// The atoms in the order of their copies, and with their signs.
Matrix in_order_of(const Matrix& copy, const Matrix& f, bool signs_are_free) {
  const Matching matching = match_columns(f, copy, signs_are_free ? Freedom::scale : Freedom::positive_scale);
  Matrix ordered(f.rows(), f.cols());
  for (Index k = 0; k < f.cols(); ++k) {
    add_scaled(signs_are_free && matching.cosine[k] < 0 ? -1 : 1, f.col(matching.source[k]), ordered.col(k));
  }
  return ordered;
}

/// Whether a rotation of the rows leaves the model as it is, and there is a dictionary that it could help to find.
bool worth_turning(const Lesson& lesson, const Model& model) {
  const Matrix& y = lesson.seen.y;
  return model.rows.size() == 1 && model.channel(false).gaussian() && model.f_prior.standard_normal() &&
         !rotation_free(lesson.model) && y.rows() <= std::min(y.cols(), kMostRowsToTurn) &&
         std::ranges::none_of(y.values(), [](double entry) { return std::isnan(entry); });
}

/// Whether X can make up for any length of an atom. Left to itself, AMP then lets some atoms wither.
bool lengths_are_free(const Parameters& parameters, const Model& model) {
  return std::isinf(parameters.eta) && model.x_prior.information_dimension() > 0;
}

bool needs_double(const Model& model, double noise, double power) {
  return model.channel(false).activation().information_dimension() > 0 && noise < kLeastSingleNoise * power;
}

Learned learn(const Lesson& lesson) {
  const Start start = lesson.informed != nullptr ? Start::informed : Start::blind;
  const Budget budget = budget_for(lesson.model, lesson.settings, start);
  const bool learning = lesson.setting("learn") != 0;
  const bool blind = needs_search(lesson.model, lesson.settings, start);
  const Model model(learning ? with(lesson.model, {{"delta", 0.0}}) : lesson.model);
  const Basis basis = blind && worth_turning(lesson, model) ? Basis::principal_axes(lesson.seen.y) : Basis();
  Problem problem{.seen = lesson.seen,
                  .model = model,
                  .eta = lesson.model.eta,
                  .basis = basis,
                  .on_sphere = lengths_are_free(lesson.model, model) && (blind || !rotation_free(lesson.model)),
                  .counting = learning};
  Found found{.calibration = learning ? Calibration(lesson.model, lesson.seen.y) : Calibration(lesson.model)};

  const OneBlasThread guard(lesson.threads);
  ThreadPool pool(useful_threads(lesson));
  Course course(lesson);
  const double damping = lesson.setting("damping");
  if (blind) found = search(lesson, problem, found.calibration, {budget.search, damping, learning}, course, pool);
  if (blind && !lesson.seen.f_copy.empty()) {
    found.f.mean = in_order_of(problem.basis.coordinates(lesson.seen.f_copy), found.f.mean, model.x_prior.mean() == 0);
  } else if (blind && !found.locked) {
    problem.on_sphere = true;  // X cannot set the lengths of atoms that may be wrong
  }

  const SettleOptions options{.last_step = std::min(budget.total, course.steps() + budget.settle),
                              .damping = damping,
                              .tolerance = lesson.setting("tolerance"),
                              .learn = learning,
                              .found = blind ? &found.f : nullptr};
  const double noise = learning ? lesson.model.delta : least_noise(model);
  const auto stage = needs_double(model, noise, found.calibration.power()) ? settle<double> : settle<float>;
  return stage(lesson, problem, found.calibration, options, course, pool);
}

Demand demand(const Parameters& parameters, const Shape& shape, const Assignments& settings, Start start) {
  constexpr double kFlopsPerSecond = 50e9;
  constexpr double kKernelSeconds = 1.5e-9;  // for an entry in a vector kernel
  constexpr double kGeneralSeconds = 40e-9;  // for an entry of any other prior or channel
  constexpr double kUsualSettleSteps = 200;
  constexpr double kUsualSearchSteps = 2000;
  const Model model(parameters);
  const Budget budget = budget_for(parameters, settings, start);
  const auto n = static_cast<double>(shape.n);
  const auto r = static_cast<double>(shape.r);
  const auto p = static_cast<double>(shape.p);
  const double word = needs_double(model, least_noise(model), second_moments(parameters).z) ? 8 : 4;
  const double step = (parameters.eta == 0 ? 4 : 6) * n * r * p / kFlopsPerSecond +
                      r * p * (model.x_prior.gauss_bernoulli() ? kKernelSeconds : kGeneralSeconds) +
                      n * p * (model.channel(true).gaussian() ? kKernelSeconds : kGeneralSeconds);
  const double searching = std::min(static_cast<double>(budget.search), kUsualSearchSteps);
  const double left = static_cast<double>(budget.total) - searching;
  const double settling = std::get<double>(settings.at("tolerance")) > 0 ? std::min(left, kUsualSettleSteps) : left;
  // Y, g, X and its damped copy; then the estimate beside what is left of them; and the copies of F.
  return {.seconds = step * (searching + settling * word / 4),
          .bytes = (2 * word + 3) * (n + r) * p + (5 * word + 24) * n * r,
          .most_steps = budget.total};
}

std::vector<Key> keys() {
  Key steps = steps_key(0);
  steps.range.low = 0;
  steps.help += "; 0 allows 2000, and 18000 more to search for a dictionary";
  Key damping = damping_key(0);
  damping.range.has_low = true;
  damping.help += ", and 0 adjusts itself";
  return {steps, tolerance_key(1e-6), damping, learn_key(), overlap_key()};
}

}  // namespace
}  // namespace amp

Method amp_method() {
  return {.name = "amp",
          .help = "approximate message passing, tuned for speed and for blind starts",
          .revision = "1",
          .keys = amp::keys(),
          .demand = amp::demand,
          .learn = interruptible<amp::learn>};
}

}  // namespace spinodal
