#pragma once

#include <memory>
#include <optional>
#include <thread>

#include "cluster/world.hpp"

namespace spinodal::cluster {

/// A rank's second thread, which computes one task at a time while the first one talks.
class ComputeThread {
 public:
  /// `compute` must own all that it uses: a task that does not heed interrupt() is left running on destruction.
  explicit ComputeThread(Compute compute);
  ~ComputeThread();

  void start(Bytes task);

  /// Asks the task, and any later one, to return.
  void interrupt();

  /// Sleeps until the task ends or that long has passed. Gives its result or failure once, as a message of rank 0.
  std::optional<Message> wait(double seconds);

 private:
  struct Shared;
  std::shared_ptr<Shared> shared_;
  std::thread thread_;
};

}  // namespace spinodal::cluster
