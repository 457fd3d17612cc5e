#pragma once

#include <memory>
#include <stop_token>
#include <string>

namespace spinodal::sweep {

/// Computes the batches of a Sweep. It reads neither the job file nor the results file, but keeps the checkpoints of
/// long trials beside that.
class Worker {
 public:
  /// From Sweep::briefing().
  explicit Worker(const std::string& briefing);
  ~Worker();

  /// The result of a batch. A task that throws is a failure within it. After a stop request, or when the batch proves
  /// far longer than was estimated, the result holds the tasks that were finished and the rest stay pending.
  std::string compute(const std::string& batch, const std::stop_token& stop) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace spinodal::sweep
