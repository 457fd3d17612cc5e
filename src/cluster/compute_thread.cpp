#include "cluster/compute_thread.hpp"

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <new>
#include <utility>

namespace spinodal::cluster {
namespace {

Message attempt(const Compute& compute, const Bytes& task, const std::stop_token& stop) {
  try {
    return {.kind = Kind::result, .body = compute(task, stop)};
  } catch (const std::bad_alloc&) {
    return {.kind = Kind::failure, .body = "out of memory"};
  } catch (const std::exception& error) {
    return {.kind = Kind::failure, .body = error.what()};
  }
}

}  // namespace

struct ComputeThread::Shared {
  Compute compute;
  std::stop_source stop;
  std::mutex mutex;
  std::condition_variable changed;
  std::optional<Bytes> task;
  std::optional<Message> outcome;
  bool computing = false;
  bool closed = false;

  void serve() {
    std::unique_lock lock(mutex);
    for (;;) {
      changed.wait(lock, [&] { return task || closed; });
      if (closed || !task) return;
      const Bytes taken = *std::exchange(task, std::nullopt);
      computing = true;
      lock.unlock();
      Message message = attempt(compute, taken, stop.get_token());
      lock.lock();
      computing = false;
      outcome = std::move(message);
      changed.notify_all();
    }
  }
};

ComputeThread::ComputeThread(Compute compute) : shared_(std::make_shared<Shared>()) {
  shared_->compute = std::move(compute);
  thread_ = std::thread(&Shared::serve, shared_);
}

ComputeThread::~ComputeThread() {
  interrupt();
  std::unique_lock lock(shared_->mutex);
  shared_->closed = true;
  const bool stuck = shared_->computing;
  lock.unlock();
  shared_->changed.notify_all();
  stuck ? thread_.detach() : thread_.join();
}

void ComputeThread::start(Bytes task) {
  {
    const std::lock_guard lock(shared_->mutex);
    shared_->task = std::move(task);
  }
  shared_->changed.notify_all();
}

void ComputeThread::interrupt() { shared_->stop.request_stop(); }

std::optional<Message> ComputeThread::wait(double seconds) {
  std::unique_lock lock(shared_->mutex);
  if (seconds > 0) {
    shared_->changed.wait_for(lock, std::chrono::duration<double>(seconds),
                              [&] { return shared_->outcome.has_value(); });
  }
  return std::exchange(shared_->outcome, std::nullopt);
}

}  // namespace spinodal::cluster
