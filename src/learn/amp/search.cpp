#include "learn/amp/search.hpp"

#include <algorithm>
#include <cmath>

#include "learn/amp/knob.hpp"
#include "learn/amp/pace.hpp"
#include "learn/amp/repair.hpp"
#include "learn/amp/temper.hpp"
#include "learn/amp/verdict.hpp"
#include "learn/vectors.hpp"
#include "model/keys.hpp"

namespace spinodal { __attribute__((weak)) void lab_report(const Matrix&) {} } // LAB
namespace spinodal::amp {
namespace {

/// For any model: more noise than there is, and then less.
const Cooling kThermal{.hot = {.heat = .15, .reaction = 1.3, .doubt = 1.2, .whitening = .25, .momentum = 1},
                           .cold = {.heat = .01}};

/// Only the largest coefficients count. This finds the rough shape of a large dictionary soonest.
const Cooling kBroad{
    .hot = {.heat = KNOB(BT,.011), .density = KNOB(BRX,.74), .power = KNOB(BPW,4), .reaction = KNOB(BRG,2.5), .trust = KNOB(BAX,1.28), .doubt = KNOB(BSV,2.15), .whitening = KNOB(BW,.5), .momentum = KNOB(BMOM,1.5)},
    .cold = {.heat = KNOB(BTC,.005), .density = KNOB(BRXC,.7), .reaction = KNOB(BRGC,1.3), .doubt = KNOB(BSVC,1.1)},
    .delay = KNOB(BGA,4)};

/// Too few coefficients, at almost no noise. This draws the most from few samples.
const Cooling kSparse{
    .hot = {.heat = .002, .density = KNOB(RX,.58), .power = KNOB(PW,4.4), .reaction = KNOB(RG,4.2), .doubt = KNOB(SV,1.3), .whitening = KNOB(W,.22), .momentum = KNOB(MOM,1.6)},
    .cold = {.heat = .002, .density = KNOB(RXC,.45), .reaction = KNOB(RGC,1.5), .trust = 1.08, .doubt = 1.15},
    .delay = KNOB(GA,1.1)};

/// Enough to move the last few atoms of a locked dictionary, and too little to melt it.
const Cooling kMild{.hot = {.heat = KNOB(LT,.02), .density = KNOB(LRX,.7), .power = KNOB(LPW,1.5), .reaction = KNOB(LRG,2), .momentum = KNOB(LMOM,1)},
                        .cold = {.heat = .003, .density = KNOB(LRXC,.7)}};

/// A dictionary is judged at this temper, once a step lowers V by less than a share of its damping, or else after the
/// most steps.
const Temper kSober{.heat = KNOB(TJ, .002)};
const double kSoberFall = KNOB(SF, .02);
constexpr int kLeastSoberSteps = 15;
constexpr int kMostSoberSteps = 150;

/// A start has this much more heat, which falls by a factor of e in so many steps. At first F waits for X.
constexpr double kFirstHeat = 0.15;
constexpr double kFirstHeatSteps = 20;
constexpr int kHeldSteps = 5;

/// The steps of a cooling. Each that fails to lock is longer than the one before.
const double kFirstLength = KNOB(L0, 80);
const double kLengthening = KNOB(LG, 1.5);
const double kLongest = KNOB(LMAX, 800);
const double kLockedLength = KNOB(LL, 80);
constexpr int kLockedTurns = 3;

/// While it cools, an atom with under a share of the median's use is replaced, once in so many steps.
const double kIdleUse = KNOB(USE, .7);
const int kReplacementPeriod = KNOB(EV, 40);

/// A search ends when its cost has not fallen by kGain for as many steps as it took until then, and kPatience more.
/// With more than kScarceSamples for each atom, fewer and dearer steps do as much.
const double kGain = KNOB(GAIN, .01);
const double kPatience = KNOB(PAT0, 4000);
constexpr double kLeastPatience = 600;
constexpr double kScarceSamples = 6;

/// A step is restless if it changes Z by more than the variance of an entry of Y and this share of the power.
const double kRestless = KNOB(REST, .05);

const double kClearGain = KNOB(CONF, .03);
const double kCleanBonus = KNOB(BON, .03);
constexpr double kTellingUses = 50;

const double kSearchDamping = KNOB(D, .35);

class Search {
 public:
  Search(const Lesson& lesson, const Problem& problem, const Calibration& calibration, const SearchOptions& options,
         Course& course, Crew& crew)
      : lesson_(lesson),
        problem_(problem),
        options_(options),
        course_(course),
        crew_(crew),
        noise_(least_noise(problem.model)),
        calibration_(calibration),
        pace_(options.damping, 0, calibration.power(), kSearchDamping),
        best_{{problem.basis.coordinates(first_atoms()), 0}, calibration} {}

  Found run() {
    restart();
    while (left() > 0 && course_.steps() < 2 * gained_at_ + patience()) {
      const std::optional<Movement> moved = cool() ? sober_up() : std::nullopt;
      if (!moved) {
        if (KNOB(V, 0)) printf("diverged\n"); // LAB
        if (!pace_.retreat()) break;
        restart();
        continue;
      }
      if (KNOB(V, 0)) printf("%ld d %.2f rho %.3f ", course_.steps(), pace_.damping(), calibration_.density()); // LAB
      const Verdict verdict = judge(solver_->layer(), *moved, calibration_.power(), lesson_.model.observed);
      if (KNOB(V, 0)) { printf("%s %s %s", verdict.locked ? "locked" : "", verdict.spare ? "spare" : "", verdict.shears.size() ? "shear" : ""); lab_report(problem_.basis.vectors(solver_->layer().f_mean())); } // LAB
      record(verdict);
      if (confirmed() || rotation_free(lesson_.model)) break;
      mend(verdict);
    }
    return best_;
  }

 private:
  std::int64_t left() const { return options_.steps - course_.steps(); }

  std::int64_t patience() const {
    const double pi = static_cast<double>(problem_.seen.y.cols()) / static_cast<double>(problem_.seen.atoms);
    return std::llround(std::clamp(kPatience * kScarceSamples / pi, kLeastPatience, kPatience));
  }

  Matrix first_atoms() const {
    const Observation& seen = problem_.seen;
    return seen.f_copy.empty() ? sample_atoms(seen.y, seen.atoms, lesson_.seed) : seen.f_copy;
  }

  /// From the best dictionary so far.
  void restart() {
    solver_.reset();
    solver_.emplace(problem_, guess_f<float>(best_.f), prior_x<float>(problem_, crew_), crew_);
    calibration_ = best_.calibration;
    age_ = 0;
  }

  /// Nothing if it diverged.
  std::optional<Movement> step(const Temper& temper) {
    const double density = pliable() ? temper.density : 1;
    const double slab = pliable() ? temper.power / temper.density : 1;
    solver_->x_prior().assume(calibration_.density() * density, calibration_.scale() * std::sqrt(slab));
    solver_->f_prior().temper(temper.doubt, problem_.basis.powers(), temper.whitening);
    const double heat = (temper.heat + kFirstHeat * std::exp(-age_ / kFirstHeatSteps)) * calibration_.power();
    const double noise = options_.learn ? calibration_.noise() : noise_;
    const Movement moved = course_.step(*solver_, {.damping = pace_.damping(),
                                                   .heat = std::max(heat, noise) - noise_,
                                                   .hold_f = age_ < kHeldSteps,
                                                   .momentum = temper.momentum * std::min(pace_.damping() / kSearchDamping, 1.0),
                                                   .reaction = temper.reaction,
                                                   .trust = temper.trust});
    ++age_;
    if (KNOB(VV, 0) && course_.steps() % int(KNOB(VV, 0)) == 0) printf("   %ld d %.3f V %.4f chg %.1e g2/h %.2f s %.3f\n", course_.steps(), pace_.damping(), moved.variance / calibration_.power(), moved.change / moved.variance, moved.g2 / moved.h, solver_->layer().f().variance[0]); // LAB
    return pace_.blown_up(moved) ? std::nullopt : std::optional(moved);
  }

  /// One that has just helped a locked dictionary is repeated. Otherwise they take turns.
  const Cooling& next_cooling() const {
    if (locked_ && fruitless_ % kLockedTurns == 0) return kMild;
    if (!pliable()) return kThermal;
    if (KNOB(ONLY, -1) >= 0) return KNOB(ONLY, -1) == 0 ? kSparse : KNOB(ONLY, -1) == 1 ? kBroad : kThermal; // LAB
    if (locked_) return fruitless_ % kLockedTurns == int(KNOB(TT, 1)) ? kThermal : kSparse;
    return coolings_ % 2 == 0 ? kSparse : kBroad;
  }

  /// Whether the density and the scale of X can be tempered.
  bool pliable() const { return problem_.model.x_prior.gauss_bernoulli() && problem_.model.x_prior.density() < 1; }

  /// False if it diverged, or if most steps of its second half were restless.
  bool cool() {
    const Cooling& cooling = next_cooling();
    const double turns = locked_ ? fruitless_ / kLockedTurns : coolings_++;
    const double length = std::min((locked_ ? kLockedLength : kFirstLength) * std::pow(kLengthening, turns), locked_ ? KNOB(LLMAX, 300) : kLongest);
    const std::int64_t steps = std::min<std::int64_t>(std::llround(length), left() - kLeastSoberSteps);
    Layer<float>& layer = solver_->layer();
    std::int64_t restless = 0;
    double chg = 0; // LAB
    for (std::int64_t t = 1; t <= steps; ++t) {
      const std::optional<Movement> moved = step(cooling.at(static_cast<double>(t) / static_cast<double>(steps)));
      if (!moved) return false;
      if (2 * t > steps && moved->change > 1 / moved->h + kRestless * calibration_.power()) ++restless;
      if (2 * t > steps) chg += moved->change * moved->h * 2 / steps; // LAB
      if (t % kReplacementPeriod != 0 || t + kReplacementPeriod / 2 > steps || rotation_free(lesson_.model)) continue;
      if (const auto atom = idle_atom(layer, locked_ ? KNOB(USEL, 0) : kIdleUse)) layer.replace_atom(*atom, lacking_atom(layer));
    }
    if (KNOB(V, 0)) printf("chg %.3f ", chg); // LAB
    return options_.damping > 0 || 4 * restless <= steps;
  }

  /// The last step, or nothing if it diverged.
  std::optional<Movement> sober_up() {
    std::optional<Movement> moved;
    double before = kInfinity;
    for (int t = 1; t <= kMostSoberSteps && left() > 0; ++t) {
      solver_->x_prior().activity();
      moved = step(kSober);
      if (!moved) break;
      if (options_.learn && t > kLeastSoberSteps / 2) {
        calibration_.fit_prior(solver_->x_prior().activity());
        calibration_.fit_noise(*moved, pace_.damping(), kSober.heat * calibration_.power());
      }
      if (t >= kLeastSoberSteps && moved->variance > (1 - kSoberFall * pace_.damping()) * before) break;
      before = moved->variance;
    }
    return moved;
  }

  void record(const Verdict& verdict) {
    // Costs are a little noisy, so a clean dictionary is given the benefit of the doubt.
    const auto merit = [](const Verdict& of) { return of.cost - (of.clean() ? kCleanBonus : 0); };
    fruitless_ = merit(verdict) < merit(best_verdict_) - kClearGain || !locked_ ? 0 : fruitless_ + 1;
    locked_ = verdict.locked;
    if (merit(verdict) < merit(best_verdict_)) {
      if (verdict.clean() && !best_verdict_.clean()) fruitless_ = 0;
      best_verdict_ = verdict;
      best_ = {{solver_->layer().f_mean(), 0}, calibration_};
    }
    if (verdict.cost < last_gain_ - kGain) {
      last_gain_ = verdict.cost;
      gained_at_ = course_.steps();
    }
  }

  /// Atoms that are all a little mixed pass for clean, so further coolings must have failed to improve them.
  bool confirmed() const {
    return best_verdict_.clean() && fruitless_ >= (best_verdict_.uses < kTellingUses ? KNOB(K1, 3) : KNOB(K2, 1));
  }

  void mend(const Verdict& verdict) {
    if (!verdict.locked) return;
    Layer<float>& layer = solver_->layer();
    for (const Shear& shear : verdict.shears) layer.add_to_atom(shear.atom, shear.other, shear.lack);
    if (verdict.spare || (fruitless_ % kLockedTurns == 0 && verdict.uses < kTellingUses)) layer.replace_atom(verdict.weakest, lacking_atom(layer));
  }

  const Lesson& lesson_;
  const Problem& problem_;
  SearchOptions options_;
  Course& course_;
  Crew& crew_;
  double noise_;  ///< what the model's channels have already
  Calibration calibration_;
  Pace pace_;
  std::optional<Solver<float>> solver_;
  double age_ = 0;  ///< the solver's steps
  int coolings_ = 0;
  bool locked_ = false;
  int fruitless_ = 0;  ///< coolings of a locked dictionary since the last that helped
  Found best_;
  Verdict best_verdict_;
  double last_gain_ = kInfinity;  ///< the cost after it
  std::int64_t gained_at_ = 0;
};

}  // namespace

Found search(const Lesson& lesson, const Problem& problem, const Calibration& calibration, const SearchOptions& options,
             Course& course, Crew& crew) {
  return Search(lesson, problem, calibration, options, course, crew).run();
}

}  // namespace spinodal::amp
