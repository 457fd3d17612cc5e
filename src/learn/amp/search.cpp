#include "learn/amp/search.hpp"

#include <algorithm>
#include <cmath>
#include <memory>

#include "learn/amp/coolings.hpp"
#include "learn/amp/pace.hpp"
#include "learn/amp/repair.hpp"
#include "learn/amp/verdict.hpp"
#include "model/keys.hpp"
#include "numerics/vectors.hpp"

namespace spinodal::amp {
namespace {

constexpr double kSearchDamping = 0.35;

/// Up to this density, the zeros of X say more about the atoms than the law of the rest does.
constexpr double kDensestStandIn = 0.5;

/// A start has this much more heat, which falls by a factor of e in so many steps. At first F waits for X.
constexpr double kFirstHeat = 0.15;
constexpr double kFirstHeatSteps = 20;
constexpr int kHeldSteps = 5;

/// The steps of a cooling: each is longer than the one before, up to a limit.
constexpr double kFirstLength = 80;
constexpr double kLengthening = 1.5;
constexpr double kLongest = 800;
constexpr double kLongestLocked = 300;

/// Once in so many steps of a cooling a twin is replaced, or else, unless the dictionary is locked, an atom with under
/// this share of the median's use.
constexpr int kReplacementPeriod = 40;
constexpr double kIdleUse = 0.7;

/// A step is restless if it changes Z by more than the variance of an entry of Y and this share of the power.
constexpr double kRestless = 0.05;

/// Sober steps go on until V falls by less than this share in the time of an undamped step.
constexpr double kSoberFall = 0.02;
constexpr int kLeastSoberSteps = 15;
constexpr int kMostSoberSteps = 150;

/// With fewer samples than this to an atom, the hotter coolings melt what has been found, and a verdict misses faults.
constexpr double kPlentyOfUses = 40;

/// A locked dictionary goes through rounds of so many coolings, of which the first is mild.
constexpr int kRound = 3;

/// Costs that differ by less than this may stand for the same dictionary.
constexpr double kCostNoise = 0.03;

/// A search gives up when its cost has not fallen by kGain for as many steps as it took until then, and kPatience more.
/// Beyond kScarceSamples samples an atom, fewer steps do as much.
constexpr double kGain = 0.01;
constexpr double kPatience = 4000;
constexpr double kLeastPatience = 600;
constexpr double kScarceSamples = 6;

/// The verdicts so far, and whether to go on.
class Progress {
 public:
  explicit Progress(double pi) : patience_(std::clamp(kPatience * kScarceSamples / pi, kLeastPatience, kPatience)) {}

  const Verdict& best() const { return best_; }
  bool locked() const { return locked_; }

  /// The place of the next cooling in its round. Whatever helps starts a new round.
  int turn() const { return fruitless_ % kRound; }

  /// True if it is the best so far.
  bool record(const Verdict& verdict, std::int64_t step) {
    const bool best = merit(verdict) < merit(best_);
    const bool helped = merit(verdict) < merit(best_) - kCostNoise || (best && verdict.clean() && !best_.clean());
    fruitless_ = helped || !locked_ ? 0 : fruitless_ + 1;
    locked_ = verdict.locked;
    if (best) best_ = verdict;
    if (verdict.cost < gained_cost_ - kGain) {
      gained_cost_ = verdict.cost;
      gained_step_ = step;
    }
    return best;
  }

  /// Atoms that are all a little mixed pass for clean, so further coolings must have failed to improve them.
  bool confirmed() const { return best_.clean() && fruitless_ >= (best_.uses < kPlentyOfUses ? kRound : 1); }

  bool hopeless(std::int64_t step) const { return static_cast<double>(step - 2 * gained_step_) >= patience_; }

 private:
  static double merit(const Verdict& verdict) { return verdict.cost - (verdict.clean() ? kCostNoise : 0); }

  double patience_;
  Verdict best_;
  bool locked_ = false;
  int fruitless_ = 0;  ///< coolings of a locked dictionary since the last that helped
  double gained_cost_ = kInfinity;
  std::int64_t gained_step_ = 0;
};

/// A sparse X is sought as if it were Gauss-Bernoulli, whose kernel is fast and whose prior can be tempered.
Model stand_in(Model model) {
  if (model.x_prior.density() <= kDensestStandIn) model.x_prior = Prior("gaussian", model.x_prior.density());
  return model;
}

/// The layer's atoms, each with the sign that gives its row of X a mean of the same sign as `mean`.
Matrix oriented_atoms(const Layer<float>& layer, double mean) {
  Matrix f = layer.f_mean();
  for (Index k = 0; k < f.cols() && mean != 0; ++k) {
    double sum = 0;
    for (Index p = 0; p < layer.samples().count; ++p) sum += layer.x().mean.at(p, k) + layer.x().centre();
    if (sum * mean < 0) rescale(-1, f.col(k));
  }
  return f;
}

Matrix first_atoms(const Observation& seen, std::uint64_t seed) {
  return seen.f_copy.empty() ? sample_atoms(seen.y, seen.atoms, seed) : seen.f_copy;
}

class Search {
 public:
  Search(const Lesson& lesson, const Problem& problem, const Calibration& calibration, const SearchOptions& options,
         Course& course, ThreadPool& pool)
      : lesson_(lesson),
        x_mean_(problem.model.x_prior.mean()),
        model_(stand_in(problem.model)),
        problem_{problem.seen, model_, problem.eta, problem.basis, /*on_sphere=*/true, problem.counting},
        options_(options),
        course_(course),
        pool_(pool),
        noise_(least_noise(problem.model)),
        calibration_(calibration),
        pace_(options.damping, 0, calibration.power(), kSearchDamping),
        progress_(samples() / static_cast<double>(problem.seen.atoms)),
        best_{{problem.basis.coordinates(first_atoms(problem.seen, lesson.seed)), 0}, calibration} {}

  Found run() {
    restart();
    while (left() > 0 && !progress_.hopeless(course_.steps())) {
      const std::optional<Movement> moved = cool() ? sober_up() : std::nullopt;
      if (!moved) {
        if (!pace_.retreat()) break;
        restart();
        continue;
      }
      const Verdict verdict = judge(solver_->layer(), *moved, calibration_.power(), lesson_.model.observed);
      if (progress_.record(verdict, course_.steps()))
        best_ = {{oriented_atoms(solver_->layer(), x_mean_), 0}, calibration_};
      if (progress_.confirmed() || rotation_free(lesson_.model)) break;
      if (verdict.locked) mend(verdict);
    }
    best_.locked = progress_.best().locked;
    return std::move(best_);
  }

 private:
  std::int64_t left() const { return options_.steps - course_.steps(); }
  double samples() const { return static_cast<double>(problem_.seen.y.cols()); }

  /// Whether the density and the scale of X can be tempered.
  bool pliable() const { return model_.x_prior.gauss_bernoulli() && model_.x_prior.density() < 1; }

  /// From the best dictionary so far.
  void restart() {
    solver_.reset();
    solver_ =
        std::make_unique<Solver<float>>(problem_, guess_f<float>(best_.f), prior_x<float>(problem_, pool_), pool_);
    calibration_ = best_.calibration;
    age_ = 0;
  }

  /// Nothing if it diverged.
  std::optional<Movement> step(const Temper& temper) {
    const double density = pliable() ? temper.density : 1;
    const double slab = pliable() ? calibration_.law_power() * temper.power / temper.density : 1;
    solver_->x_prior().assume(calibration_.density() * density, calibration_.scale() * std::sqrt(slab));
    solver_->f_prior().temper(temper.doubt, problem_.basis.powers(), temper.whitening);
    const double heat = (temper.heat + kFirstHeat * std::exp(-age_ / kFirstHeatSteps)) * calibration_.power();
    const double noise =
        options_.learn ? calibration_.noise() : noise_ + problem_.sphere_noise() * calibration_.power();
    // Momentum must go down with the damping if a retreat is to help, and up from it there is no room for more.
    const double pace = std::min(pace_.damping() / kSearchDamping, kSearchDamping / pace_.damping());
    const Movement moved = course_.step(*solver_, {.damping = pace_.damping(),
                                                   .heat = std::max(heat, noise) - noise_,
                                                   .hold_f = age_ < kHeldSteps,
                                                   .momentum = temper.momentum * pace,
                                                   .reaction = temper.reaction,
                                                   .trust = temper.trust});
    ++age_;
    // A tempered prior misjudges the residuals on purpose, so they are no sign of an instability.
    const bool sound = pliable() ? !pace_.blown_up(moved) : pace_.steady(moved);
    return sound ? std::optional(moved) : std::nullopt;
  }

  const Cooling& next_cooling() const {
    if (progress_.locked() && progress_.turn() == 0) return kMild;
    const bool discrete = model_.x_prior.information_dimension() == 0;
    if (!pliable()) return discrete && !progress_.locked() && loose_coolings_ % 2 == 1 ? kMelting : kThermal;
    const bool plenty = calibration_.density() * samples() >= kPlentyOfUses;
    if (progress_.locked()) return progress_.turn() == (plenty ? 1 : 2) ? kThermal : kSparse;
    return plenty && loose_coolings_ % 2 == 1 ? kBroad : kSparse;
  }

  std::int64_t next_length() {
    int& before = progress_.locked() ? locked_coolings_ : loose_coolings_;
    const double longest = progress_.locked() ? kLongestLocked : kLongest;
    const double length = std::min(kFirstLength * std::pow(kLengthening, before++), longest);
    return std::min<std::int64_t>(std::llround(length), left() - kLeastSoberSteps);
  }

  /// False if it diverged; or if the prior is tempered, most late steps were restless, and the damping may change.
  bool cool() {
    const Cooling& cooling = next_cooling();
    const std::int64_t steps = next_length();
    const bool replacing = !rotation_free(lesson_.model);
    Layer<float>& layer = solver_->layer();
    std::int64_t restless = 0;
    for (std::int64_t t = 1; t <= steps; ++t) {
      const std::optional<Movement> moved = step(cooling.at(static_cast<double>(t) / static_cast<double>(steps)));
      if (!moved) return false;
      if (2 * t > steps && moved->change > 1 / moved->h + kRestless * calibration_.power()) ++restless;
      if (!replacing || t % kReplacementPeriod != 0 || t + kReplacementPeriod / 2 > steps) continue;
      const std::optional<Index> atom = progress_.locked() ? lesser_twin(layer) : idle_atom(layer, kIdleUse);
      if (atom) layer.replace_atom(*atom, lacking_atom(layer));
    }
    return options_.damping > 0 || !pliable() || restless == 0 || 4 * restless <= steps;
  }

  /// The last step, or nothing if it diverged.
  std::optional<Movement> sober_up() {
    std::optional<Movement> moved;
    double before = kInfinity;
    solver_->x_prior().activity();
    for (int t = 1; t <= kMostSoberSteps && left() > 0; ++t) {
      moved = step(kSober);
      if (!moved) break;
      const Activity activity = solver_->x_prior().activity();
      if (options_.learn && 2 * t > kLeastSoberSteps) {
        calibration_.fit_prior(activity);
        calibration_.fit_noise(*moved, pace_.damping(), kSober.heat * calibration_.power());
      }
      if (t >= kLeastSoberSteps && moved->variance > (1 - kSoberFall * pace_.damping()) * before) break;
      before = moved->variance;
    }
    return moved;
  }

  /// Where a verdict may have missed a wrong atom, each round tries another in place of the weakest.
  void mend(const Verdict& verdict) {
    Layer<float>& layer = solver_->layer();
    for (const Shear& shear : verdict.shears) layer.add_to_atom(shear.atom, shear.other, shear.lack);
    if (verdict.spare || (progress_.turn() == 0 && verdict.uses < kPlentyOfUses)) {
      layer.replace_atom(verdict.weakest, lacking_atom(layer));
    }
  }

  const Lesson& lesson_;
  double x_mean_;
  Model model_;
  Problem problem_;
  SearchOptions options_;
  Course& course_;
  ThreadPool& pool_;
  double noise_;  ///< what the model's channels have already
  Calibration calibration_;
  Pace pace_;
  Progress progress_;
  Found best_;
  std::unique_ptr<Solver<float>> solver_;
  double age_ = 0;  ///< the solver's steps
  int loose_coolings_ = 0;
  int locked_coolings_ = 0;
};

}  // namespace

Found search(const Lesson& lesson, const Problem& problem, const Calibration& calibration, const SearchOptions& options,
             Course& course, ThreadPool& pool) {
  return Search(lesson, problem, calibration, options, course, pool).run();
}

}  // namespace spinodal::amp
