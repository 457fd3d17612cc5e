#include "numerics/thread_pool.hpp"

#include <utility>

#ifdef __SSE__
#include <xmmintrin.h>
#endif

namespace spinodal {
namespace {

/// The tails of a discrete prior reach the denormal range, where x86 arithmetic is a hundred times slower.
class FlushDenormals {
#ifdef __SSE__
 public:
  FlushDenormals() { _mm_setcsr(before_ | kFlushToZero | kDenormalsAreZero); }
  ~FlushDenormals() { _mm_setcsr(before_); }

 private:
  static constexpr unsigned kFlushToZero = 0x8000;
  static constexpr unsigned kDenormalsAreZero = 0x0040;
  unsigned before_ = _mm_getcsr();
#endif
};

}  // namespace

ThreadPool::ThreadPool(int workers) : meeting_(workers) {
  failures_.resize(static_cast<std::size_t>(workers));
  try {
    for (int worker = 1; worker < workers; ++worker) threads_.emplace_back([this, worker] { serve(worker); });
  } catch (...) {
    // Dismiss the threads that did start, in the name of all who are missing.
    std::ignore = meeting_.arrive(workers - std::ssize(threads_));
    throw;
  }
}

ThreadPool::~ThreadPool() {
  task_ = {};
  meeting_.arrive_and_wait();
}

void ThreadPool::run(const Task& task) {
  task_ = task;
  if (!threads_.empty()) meeting_.arrive_and_wait();
  work(0);
  if (!threads_.empty()) meeting_.arrive_and_wait();
  for (std::exception_ptr& failure : failures_) {
    if (failure) std::rethrow_exception(std::exchange(failure, nullptr));
  }
}

void ThreadPool::serve(int worker) {
  for (meeting_.arrive_and_wait(); task_.call != nullptr; meeting_.arrive_and_wait()) {
    work(worker);
    meeting_.arrive_and_wait();
  }
}

void ThreadPool::work(int worker) {
  [[maybe_unused]] const FlushDenormals flush;
  try {
    for (Index batch = worker; batch < task_.batches; batch += workers()) task_.call(task_.action, {batch, worker});
  } catch (...) {
    failures_[static_cast<std::size_t>(worker)] = std::current_exception();
  }
}

}  // namespace spinodal
