#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "cluster/work.hpp"

namespace spinodal::cluster {

/// What a message is for.
enum class Kind {
  task,       ///< to a worker
  interrupt,  ///< to a worker: cut the task short
  dismiss,    ///< to a worker: the run is over
  result,     ///< to the master
  failure,    ///< to the master, with the exception's message
  signal,     ///< to the master, with the number of a signal that only the worker may have had
  beat,       ///< to the master, which echoes it
};

struct Message {
  int rank = 0;  ///< the other one
  Kind kind = Kind::beat;
  Bytes body;
};

/// The ranks of a run. It is used on the main thread alone, and none of its calls spins while it waits for another
/// rank. A process that no MPI launcher started is a world of one, and never starts MPI.
class World {
 public:
  /// Throws InputError if a launcher started several processes that MPI has not joined.
  World();
  ~World();

  int rank() const;
  int size() const;

  /// Rank 0's bytes, on every rank.
  Bytes broadcast(Bytes bytes);

  /// Every rank's bytes, on rank 0.
  std::vector<Bytes> gather(const Bytes& bytes);

  /// Returns at once. The message travels during later calls of receive().
  void send(Message message);

  /// A message that has arrived in full, if there is one. Those from one rank keep their order.
  std::optional<Message> receive();

  /// Whether a message is part of the way out or in, so that receive() should be called again soon.
  bool transferring() const;

  /// Records that some rank will not reach exit(), which must then not wait for it.
  void mark_broken();

  /// Ends the process without destructors, since a task that could not be interrupted may still be computing.
  [[noreturn]] void exit(int status);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace spinodal::cluster
