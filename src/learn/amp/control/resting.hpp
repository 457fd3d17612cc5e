#pragma once

#include "learn/amp/control/damping.hpp"
#include "learn/amp/control/initializer.hpp"

namespace spinodal::amp {

/// The steps of the graph's mismatched student, with EM if it learns, and with surveys if it has a Parisi parameter
/// (Antenucci, Krzakala, Urbani and Zdeborova, arXiv:1807.01296). They have converged only once they are at rest, since
/// steps that never rest are how broken symmetry shows. The graph's model must have no noise of its own.
class Resting final : public Learner {
 public:
  /// The graph and the initialization are borrowed.
  Resting(const FactorGraph& graph, Backend backend, const Initialization& initial, std::int64_t last_step);

  bool plan(std::int64_t steps) override;
  void step() override;
  std::optional<Estimate> estimate() override { return engine_->estimate(now_.options); }
  void persist(Archive& archive) override { archive(damping_, now_, *engine_); }
  Learned finish(std::int64_t steps) override;

 private:
  /// One try.
  struct State {
    Beliefs beliefs;
    StepOptions options;
    StepStatistics last;
    double earlier_h = 0;  ///< of the step before the last
    double time = 0;       ///< in undamped steps
  };

  void begin_try();
  void prepare_step();
  std::optional<Outcome> review();
  bool learn(double slack);

  const FactorGraph& graph_;
  const Student& student_;
  Backend backend_;
  const Initialization& initial_;
  std::int64_t last_step_;
  double power_;  ///< of Z
  Precision precision_;
  double floor_;  ///< the least noise to assume
  Damping damping_;
  State now_;
  std::unique_ptr<Engine> engine_;
  Outcome outcome_ = Outcome::out_of_steps;
};

}  // namespace spinodal::amp
