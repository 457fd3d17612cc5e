#pragma once

#include <barrier>
#include <exception>
#include <thread>
#include <vector>

#include "spinodal/matrix.hpp"

namespace spinodal {

/// A batch of samples, and the thread that works on it.
struct Share {
  Index batch = 0;
  int worker = 0;
};

/// The threads of one trial, the caller's among them. Each batch always goes to the same worker, so that sums are
/// taken in the same order on every run. While they work on x86, denormal numbers count as zero.
class ThreadPool {
 public:
  explicit ThreadPool(int workers);
  ~ThreadPool();
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;

  int workers() const { return static_cast<int>(failures_.size()); }

  /// Calls action(Share) for every batch, and returns when all are done.
  template <class Action>
  void for_each(Index batches, const Action& action) {
    run({batches, &action, [](const void* self, Share part) { (*static_cast<const Action*>(self))(part); }});
  }

 private:
  /// A borrowed callable: a std::function would allocate in every step.
  struct Task {
    Index batches = 0;
    const void* action = nullptr;
    void (*call)(const void*, Share) = nullptr;
  };

  void run(const Task& task);
  void serve(int worker);
  void work(int worker);

  Task task_;
  std::vector<std::exception_ptr> failures_;
  std::barrier<> meeting_;
  std::vector<std::jthread> threads_;
};

}  // namespace spinodal
