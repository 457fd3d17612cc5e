#include "learn/runner.hpp"

#include <atomic>
#include <chrono>

namespace spinodal {
namespace {

/// After a stop, a step that is shorter than this is finished, so that its state can be saved. A longer one is cut off.
constexpr double kLongestAwaitedStep = 0.5;

template <class Action>
double seconds_for(const Action& action) {
  const auto begin = std::chrono::steady_clock::now();
  action();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - begin).count();
}

}  // namespace

LearnerRun run_learner(const MakeLearner& make, LearningProblem problem, const RunOptions& options) {
  std::stop_source cut_off;
  std::atomic<bool> awaiting_step = false;
  const std::stop_callback relay(options.stop, [&] {
    if (!awaiting_step) cut_off.request_stop();
  });
  problem.stop = cut_off.get_token();

  LearnerRun run;
  Checkpoint::Moment now;
  std::unique_ptr<Learner> learner;
  const auto trace = [&] {
    if (!options.measure) return;
    if (const std::optional<Estimate> estimate = learner->estimate()) run.trace.push_back(options.measure(*estimate));
  };
  const Persist state = [&](Archive& archive) {
    archive(now.steps, run.seconds, run.trace);
    if (now.steps > 0) learner->persist(archive);
  };

  try {
    run.seconds = seconds_for([&] { learner = make(problem); });
    if (options.checkpoint != nullptr) options.checkpoint->restore(state);
    while (true) {
      check_stop(problem.stop);  // what was cut off must not be saved
      now.stopping = options.stop.stop_requested();
      if (options.checkpoint != nullptr) options.checkpoint->offer(now, state);
      if (now.stopping) throw Interruption{};

      bool more = false;
      run.seconds += seconds_for([&] { more = learner->plan(now.steps); });
      if (!more) break;
      if (run.trace.empty()) trace();
      now.step_seconds = seconds_for([&] { learner->step(); });
      run.seconds += now.step_seconds;
      ++now.steps;
      awaiting_step = options.checkpoint != nullptr && now.step_seconds < kLongestAwaitedStep;
      trace();
    }
    run.seconds += seconds_for([&] { run.learned = learner->finish(now.steps); });
  } catch (const Interruption&) {
    run.learned = {.outcome = Outcome::interrupted};
  }
  return run;
}

}  // namespace spinodal
