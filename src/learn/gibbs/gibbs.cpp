#include "learn/gibbs/gibbs.hpp"

#include <algorithm>
#include <cmath>

#include "learn/annealing.hpp"
#include "learn/gibbs/average.hpp"
#include "learn/gibbs/chain.hpp"
#include "learn/interruption.hpp"
#include "learn/regression.hpp"
#include "learn/score/symmetry.hpp"
#include "learn/settings.hpp"
#include "numerics/vectors.hpp"

// The planted pair is a sample of the posterior, so an informed chain is averaged from its first sweep. Over T sweeps
// with autocorrelation c(t) the error of its mean is the MMSE times 1 + 1/T - 2 sum t c(t) / T^2: the memory of the
// start takes away, to first order, just what the mean's own noise adds. Discarding sweeps would spoil that.

namespace spinodal {
namespace {

using gibbs::Average;
using gibbs::Chain;
using gibbs::Problem;
using gibbs::State;

/// Shares of the steps that are spent before the average begins: to search for atoms, or only to reach equilibrium.
constexpr double kSearchShare = 0.7;
constexpr double kBurnInShare = 0.2;

/// The noise that a blind chain assumes, as a share of the second moment of Z, and the share of its preparation in
/// which that falls.
constexpr Annealing kNoise{.hot = 0.1, .warm = 0.02, .slow_share = 0.8};
constexpr double kCoolingShare = 0.9;
constexpr std::int64_t kSweepsBetweenReplacements = 25;

constexpr std::int64_t kFirstComparison = 32;
constexpr std::int64_t kFewestSweeps = 200;  ///< which keeps the bias 1/T under 0.5%

/// The most that the chance may be of calling a true sample untypical, in each of the ways that it can be.
constexpr double kFalseAlarm = 1e-4;

/// As a share of the second moment of Z. Below it, rounding swamps the prior in a sample's precision.
constexpr double kLeastNoise = 1e-12;

/// The counts by which samples can be told from the teacher's draws.
struct Tally {
  double seen = 0;
  double noise = 0;  ///< the squared residual over delta
  double codes = 0;
  double zeros = 0;

  /// Chernoff's exponents for the chi-squared and the binomial law: the larger is above t with a chance under 4 e^-t.
  double surprise(double rho) const {
    const auto term = [](double count, double expected) { return count > 0 ? count * std::log(count / expected) : 0; };
    return std::max((noise - seen + term(seen, noise)) / 2,
                    term(zeros, (1 - rho) * codes) + term(codes - zeros, rho * codes));
  }
};

/// Whether the noise and the codes look like the teacher's, as they do in equilibrium (Nishimori's identity), in each
/// sample and in all. A chain that is caught with a wrong atom or support can mix well nearby, but fails this.
bool is_typical(const State& state, const Problem& problem, double delta) {
  const double rho = problem.x_prior.density();
  const double limit = std::log(4 / kFalseAlarm);
  Tally all;
  for (Index p = 0; p < state.x.cols(); ++p) {
    const Tally sample{static_cast<double>(count_seen(problem.y.col(p))),
                       dot(state.residual.col(p), state.residual.col(p)) / delta, static_cast<double>(state.x.rows()),
                       static_cast<double>(std::ranges::count(state.x.col(p), 0.0))};
    if (sample.surprise(rho) > limit + std::log(static_cast<double>(state.x.cols()))) return false;
    all = {all.seen + sample.seen, all.noise + sample.noise, all.codes + sample.codes, all.zeros + sample.zeros};
  }
  return all.surprise(rho) <= limit;
}

class Sampling {
 public:
  explicit Sampling(const Lesson& lesson);
  Learned run();

 private:
  Chain first_chain() const;
  bool prepare(std::int64_t sweeps);
  bool average(std::int64_t sweeps);
  bool has_converged(std::int64_t sweeps);
  Estimate estimate() const;

  void observe() const {
    if (lesson_.observe) lesson_.observe(estimate());
  }

  const Lesson& lesson_;
  Model model_;
  Problem problem_;
  bool well_specified_;  ///< the student's model is the teacher's
  bool only_z_;          ///< the posterior is the same after any rotation of the atoms, so their mean is 0
  bool searches_;
  Chain chain_;
  Average f_;
  Average x_;
  Average z_;
  std::vector<Average*> averages_{&z_};  ///< those in use
  Learned result_{.outcome = Outcome::out_of_steps};
};

Sampling::Sampling(const Lesson& lesson)
    : lesson_(lesson),
      model_(lesson.model),
      problem_{lesson.seen.y, prior_or_copy(lesson, model_), model_.x_prior},
      well_specified_(lesson.model == lesson.seen.model),
      only_z_(symmetry_of(lesson.model).rotation.back()),
      searches_(lesson.informed == nullptr && lesson.seen.f_copy.empty() && !only_z_),
      chain_(first_chain()) {}

Chain Sampling::first_chain() const {
  const Observation& seen = lesson_.seen;
  if (const Truth* truth = lesson_.informed) {
    return {problem_, lesson_.model.eta == 0 ? problem_.f_prior.mean : truth->f, truth->x, lesson_.seed, lesson_.stop};
  }
  Matrix f = seen.f_copy.empty() ? sample_atoms(seen.y, seen.atoms, lesson_.seed) : problem_.f_prior.mean;
  return {problem_, std::move(f), Matrix(seen.atoms, seen.y.cols()), lesson_.seed, lesson_.stop};
}

bool Sampling::prepare(std::int64_t sweeps) {
  const double delta = lesson_.model.delta;
  const double power = second_moments(lesson_.model).z;
  Annealing noise = kNoise;
  noise.cold = std::min(delta / power, noise.warm);
  while (result_.iterations < sweeps) {
    const double time = static_cast<double>(result_.iterations++) / (kCoolingShare * static_cast<double>(sweeps));
    const bool cooling = lesson_.informed == nullptr && time < 1;
    if (!chain_.sweep(cooling ? std::max(delta, power * noise.at(time)) : delta)) return false;
    if (searches_ && time < noise.slow_share && result_.iterations % kSweepsBetweenReplacements == 0) {
      chain_.replace_wasted_atom();
    }
    observe();
  }
  return true;
}

bool Sampling::average(std::int64_t sweeps) {
  const bool with_x = !only_z_;
  const bool with_f = with_x && problem_.f_prior.variance > 0;
  if (with_x) averages_.push_back(&x_);
  if (with_f) averages_.push_back(&f_);

  // The run doubles from one comparison to the next, and the last falls on the last sweep.
  int halvings = 0;
  while (sweeps >> (halvings + 1) >= kFirstComparison) ++halvings;
  for (std::int64_t sweep = 1; sweep <= sweeps; ++sweep) {
    ++result_.iterations;
    if (!chain_.sweep(lesson_.model.delta)) return false;
    z_.add(chain_.state().z);
    if (with_x) x_.add(chain_.state().x);
    if (with_f) f_.add(chain_.state().f);
    observe();
    if (sweep < sweeps >> halvings) continue;
    --halvings;
    if (has_converged(sweep)) {
      result_.outcome = Outcome::converged;
      break;
    }
  }
  return true;
}

bool Sampling::has_converged(std::int64_t sweeps) {
  bool mixed = sweeps >= kFewestSweeps;
  result_.autocorrelation_time = kNaN;
  for (Average* average : averages_) {
    average->compare_halves();
    mixed = mixed && average->mixed(lesson_.setting("tolerance"));
    result_.autocorrelation_time = std::fmax(result_.autocorrelation_time, average->time());
  }
  return mixed && (!well_specified_ || is_typical(chain_.state(), problem_, lesson_.model.delta));
}

Estimate Sampling::estimate() const {
  const auto mean_or = [](const Average& average, const Matrix& sample) {
    Matrix mean = average.mean();
    return mean.empty() ? sample : mean;
  };
  const State& state = chain_.state();
  // The factors of one sample serve a user's fit, but scored against the truth they would pass for the MMSE.
  if (only_z_ && lesson_.informed != nullptr) return {.z = mean_or(z_, state.z)};
  return {mean_or(f_, state.f), mean_or(x_, state.x), mean_or(z_, state.z)};
}

Learned Sampling::run() {
  const double steps = lesson_.setting("steps");
  const bool in_equilibrium = lesson_.informed != nullptr && well_specified_;
  const auto preparing =
      static_cast<std::int64_t>(in_equilibrium ? 0 : steps * (searches_ ? kSearchShare : kBurnInShare));
  observe();
  if (!prepare(preparing) || !average(static_cast<std::int64_t>(steps) - preparing)) {
    return {.outcome = Outcome::diverged, .iterations = result_.iterations};
  }
  result_.estimate = estimate();
  return std::move(result_);
}

Learned run(const Lesson& lesson) { return Sampling(lesson).run(); }

std::optional<std::string> objection(const Parameters& model, Start /*start*/) {
  if (!model.layers.empty()) return "gibbs has no hidden layers; use amp";
  if (model.activation != "linear") return "gibbs needs activation = \"linear\"; use amp for the others";
  if (model.outlier_share > 0) return "gibbs needs one noise variance; set outlier_share = 0, or use amp";
  if (model.f_prior != "gaussian" || model.f_rho < 1) {
    return "gibbs needs f_prior = \"gaussian\" and f_rho = 1; use amp for the others";
  }
  if (model.x_prior != "gaussian" && model.x_prior != "binary") {
    return R"(gibbs needs x_prior = "gaussian" or "binary"; use amp for the others)";
  }
  if (model.delta < kLeastNoise * second_moments(model).z) {
    return "gibbs needs noise, with a delta of at least 1e-12 of the power of Z; raise it, or use amp";
  }
  return std::nullopt;
}

Demand demand(const Parameters& model, const Shape& shape, const Assignments& settings, Start start) {
  const auto n = static_cast<double>(shape.n);
  const auto r = static_cast<double>(shape.r);
  const auto p = static_cast<double>(shape.p);
  const double steps = std::get<double>(settings.at("steps"));
  const bool stops_early = start == Start::informed && std::get<double>(settings.at("tolerance")) > 0;
  const double usual_steps = stops_early ? std::min(steps, 700.0) : steps;
  const bool complete = model.observed == 1;
  const auto own_factor = [&](double size, double rows) {
    return 1e-6 + size * size * (3e-9 + 0.05e-9 * size + (complete ? 0 : 2 * rows / 25e9));
  };
  const double values =
      model.x_prior == "binary" || (complete && model.rho == 1) ? 0 : p * own_factor(model.rho * r, n);
  const double rows = model.eta == 0 ? 0 : (complete ? 2 : n) * own_factor(r, p);
  return {.seconds = usual_steps * (r * p * (20e-9 + 0.5e-9 * n + 4 * r / 25e9) + values + rows),
          .bytes = 8 * (9 * n * p + 8 * r * p + 12 * n * r + 4 * r * r),
          .most_steps = static_cast<std::int64_t>(steps)};
}

}  // namespace

Method gibbs_method() {
  Key tolerance = tolerance_key(0.02);
  tolerance.help = "stop once the autocorrelation time is under this share of the sweeps; 0 takes every step";
  return {.name = "gibbs",
          .help = "the posterior mean by Gibbs sampling; from an informed start its error is the true MMSE",
          .revision = "1",
          .keys = {steps_key(4000), tolerance},
          .objection = objection,
          .demand = demand,
          .learn = interruptible<run>};
}

}  // namespace spinodal
