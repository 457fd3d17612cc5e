#include "learn/amp/search.hpp"

#include <algorithm>
#include <cmath>

#include "learn/amp/knob.hpp"
#include "learn/amp/pace.hpp"
#include "learn/amp/repair.hpp"
#include "learn/amp/settle.hpp"
#include "learn/annealing.hpp"
#include "model/keys.hpp"

namespace spinodal::amp {
namespace {

struct Verdict {
  double cost = kInfinity;
  bool locked = false;
  bool clean = false;
};

class Search {
 public:
  Search(const Lesson& lesson, const Problem& problem, const Calibration& calibration, const SearchOptions& options,
         Course& course, Crew& crew)
      : lesson_(lesson), problem_(problem), options_(options), course_(course), crew_(crew),
        noise_(least_noise(problem.model)), calibration_(calibration), pace_(options.damping, 0, calibration.power()),
        best_{{problem.basis.coordinates(sample_atoms(lesson.seen.y, lesson.seen.atoms, lesson.seed)), 0}, calibration} {}

  Found run() {
    restart();
    double length = KNOB(L0, 100);
    std::int64_t gained = 0;
    double mark = kInfinity;
    Verdict last;
    while (left() > 0) {
      const auto steps = std::min<std::int64_t>(left(), last.locked ? KNOB(LL, 100) : length);
      if (!cycle(steps, last.locked)) {
        if (!pace_.retreat()) break;
        restart();
        continue;
      }
      last = judge();
      if (last.cost < best_cost_ || last.clean) {
        best_cost_ = last.cost;
        best_ = {{solver_->layer().f_mean(), solver_->layer().f().variance[0] * 0}, calibration_};
      }
      if (last.cost < mark - KNOB(GAIN, .01)) mark = last.cost, gained = course_.steps();
      if (last.clean || rotation_free(lesson_.model)) break;
      if (course_.steps() > KNOB(PAT, 2) * gained + KNOB(PAT0, 2000)) break;
      if (last.locked) repair(KNOB(USEL, .6));
      length = std::min(length * KNOB(LG, 1.3), KNOB(LMAX, 300));
    }
    return best_;
  }

 private:
  std::int64_t left() const { return options_.steps - course_.steps(); }

  void restart() {
    solver_.reset();
    solver_.emplace(problem_, guess_f<float>(best_.f), prior_x<float>(problem_, crew_), crew_);
    age_ = 0;
  }

  void repair(double use) {
    Layer<float>& layer = solver_->layer();
    if (const auto atom = idle_atom(layer, use)) layer.replace_atom(*atom, lacking_atom(layer));
  }

  bool cycle(std::int64_t steps, bool locked) {
    const Annealing heat = locked ? Annealing{KNOB(TL, .03), KNOB(TL1, .005), KNOB(T2, .001), .5}
                                  : Annealing{age_ == 0 ? KNOB(TF, .2) : KNOB(T0, .1), KNOB(T1, .01), KNOB(T2, .001), KNOB(SLOW, .8)};
    const double rx = !problem_.model.x_prior.gauss_bernoulli() ? 1 : std::min(locked ? KNOB(RXL, 1) : KNOB(RX, 1), 1 / calibration_.density());
    solver_->x_prior().assume(calibration_.density() * rx, calibration_.scale() * std::sqrt((locked ? 1 : KNOB(PW, 1)) / rx));
    for (std::int64_t t = 0; t < steps; ++t, ++age_) {
      heat_ = std::max(heat.at((t + 1.0) / steps) * calibration_.power() - noise_, 0.0);
      if (t + 1 == steps) solver_->x_prior().activity();
      moved_ = course_.step(*solver_, {.damping = pace_.damping() * (options_.damping == 0 ? KNOB(D, .4) * 2 : 1), .heat = heat_, .hold_f = age_ < 5, .momentum = locked ? KNOB(MOML, 0) : KNOB(MOM, 1.5), .ridge = locked ? 1 : KNOB(RG, 1), .trust = locked ? 1 : KNOB(AX, 1)});
      if (!pace_.steady(moved_)) return false;
      if (!locked && age_ > KNOB(FROM, 100) && t % int(KNOB(EV, 40)) == 0 && t + 20 < steps) repair(KNOB(USE, .6));
    }
    return true;
  }

  Verdict judge() {
    const Layer<float>& layer = solver_->layer();
    const Index count = layer.samples().count;
    std::vector<float> doubt(layer.x().variance.begin(), layer.x().variance.begin() + count);
    double cost = moved_.g2 / moved_.h;
    for (Index p = 0; p < count; ++p) {
      if (layer.x().weight[p] > 0) cost -= std::log(layer.x().weight[p]) / static_cast<double>(count);
    }
    std::ranges::nth_element(doubt, doubt.begin() + count / 2);
    const double median = doubt[count / 2];
    const double lost = std::ranges::count_if(doubt, [&](float v) { return v > KNOB(LOST, 8) * median; }) / double(count);
    const bool locked = median < KNOB(LOCK, .03) * calibration_.power();
    if (KNOB(V, 0)) { auto a = solver_->x_prior().activity(); printf("%ld d %.2f cost %.3f med %.4f lost %.3f g2/h %.2f chg %.1e act %.3f pow %.3f\n", course_.steps(), pace_.damping(), cost, median / calibration_.power(), lost, moved_.g2 / moved_.h, moved_.change / moved_.variance, a.active, a.power); }
    return {cost, locked, locked && lost < KNOB(CLEAN, .25) * calibration_.density()};
  }

  const Lesson& lesson_;
  const Problem& problem_;
  SearchOptions options_;
  Course& course_;
  Crew& crew_;
  double noise_;
  Calibration calibration_;
  Pace pace_;
  Found best_;
  double best_cost_ = kInfinity;
  std::optional<Solver<float>> solver_;
  std::int64_t age_ = 0;
  double heat_ = 0;
  Movement moved_;
};

}  // namespace

Found search(const Lesson& lesson, const Problem& problem, const Calibration& calibration, const SearchOptions& options,
             Course& course, Crew& crew) {
  return Search(lesson, problem, calibration, options, course, crew).run();
}

}  // namespace spinodal::amp
