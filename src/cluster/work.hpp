#pragma once

#include <functional>
#include <optional>
#include <stop_token>
#include <string>

namespace spinodal::cluster {

using Bytes = std::string;

/// Turns a task into its result, on every rank's second thread. When asked to stop it returns soon, with whatever it
/// has finished. If it throws, the task has failed.
using Compute = std::function<Bytes(const Bytes& task, const std::stop_token& stop)>;

/// The source of tasks and the keeper of results, on rank 0.
class Ledger {
 public:
  virtual ~Ledger() = default;

  /// A task for an idle rank, if there is one now. Is asked again after each result; the run ends when it has none
  /// and no task is out.
  virtual std::optional<Bytes> next() = 0;

  virtual void take(const Bytes& task, const Bytes& result) = 0;
  virtual void fail(const Bytes& task, const std::string& message) = 0;

  /// Makes what was taken durable. Runs on a thread of its own so that no rank waits for it: next() and tick() may be
  /// called meanwhile, and nothing else is. If it throws, the run ends with that exception.
  virtual void save() = 0;

  /// Is called several times a second, for showing progress.
  virtual void tick() {}
};

}  // namespace spinodal::cluster
