#pragma once

#include "learn/amp/control/damping.hpp"
#include "learn/amp/control/initializer.hpp"

namespace spinodal::amp {

/// Whether single precision serves at this noise.
Precision precision_for(const Model& model, double noise, double power);

/// Bayes-optimal steps to a fixed point, for one layer or many, with EM if the setting "learn" asks for it. The graph's
/// model must then have no noise of its own. After a divergence it starts again with more damping.
class Settling final : public Learner {
 public:
  /// The graph and the initialization are borrowed.
  Settling(const FactorGraph& graph, Backend backend, const Initialization& initial, std::int64_t last_step);

  bool plan(std::int64_t steps) override;
  void step() override;
  std::optional<Estimate> estimate() override { return engine_->estimate(now_.options); }
  void persist(Archive& archive) override { archive(damping_, now_, *engine_); }
  Learned finish(std::int64_t steps) override;

 private:
  /// One try.
  struct State {
    Em em;
    double sphere_noise = 0;    ///< allowed for while a discrete X has atoms on the sphere
    double annealed_noise = 0;  ///< a noise that falls away
    double time = 0;            ///< in undamped steps
    bool stepped = false;
    bool transient = false;   ///< the step has annealed noise, or holds F
    bool watching = false;    ///< for a fixed point
    double steady_noise = 0;  ///< the step's extra noise, but for the annealed one
    StepOptions options;
    StepStatistics last;
  };

  void begin_try();
  void prepare_step();
  std::optional<Outcome> review();
  bool fit_parameters();

  const FactorGraph& graph_;
  Backend backend_;
  const Initialization& initial_;
  std::int64_t last_step_;
  bool layered_;
  bool learning_;
  bool fresh_x_;  ///< X is first fitted to a dictionary that was found
  double power_;  ///< of Z
  Precision precision_;
  double floor_;  ///< the least extra noise
  Damping damping_;
  State now_;
  std::unique_ptr<Engine> engine_;
  Outcome outcome_ = Outcome::out_of_steps;
};

}  // namespace spinodal::amp
