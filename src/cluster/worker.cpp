#include "cluster/worker.hpp"

#include <fmt/format.h>

#include <stdexcept>
#include <utility>

#include "cluster/compute_thread.hpp"
#include "cluster/signals.hpp"

namespace spinodal::cluster {
namespace {

constexpr double kPauseWhileComputing = 0.02;  // only an interruption can arrive, and the task's end wakes the rank
constexpr double kLongestPause = 0.01;

class Worker {
 public:
  Worker(World& world, Compute compute, const Heartbeat& heartbeat)
      : world_(world), heartbeat_(heartbeat), thread_(std::move(compute)), beats_(heartbeat.period) {}

  void run() {
    while (!dismissed_) {
      pass_on_signal();
      if (beats_.due()) beat();
      if (std::optional<Message> order = world_.receive()) {
        obey(std::move(*order));
      } else {
        pause();
      }
    }
  }

 private:
  void obey(Message order) {
    missed_beats_ = 0;
    dismissed_ = order.kind == Kind::dismiss;
    if (order.kind == Kind::interrupt) {
      thread_.interrupt();
      world_.send({0, Kind::beat});  // the task may be slow to return, and the rank should not pass for dead
    }
    if (order.kind == Kind::task) {
      thread_.start(std::move(order.body));
      computing_ = true;
    }
  }

  void pause() {
    const double idle_pause = poll_pause(idle_since_, kLongestPause, world_.transferring());
    if (std::optional<Message> outcome = thread_.wait(computing_ ? kPauseWhileComputing : idle_pause)) {
      world_.send(std::move(*outcome));
      computing_ = false;
      idle_since_ = now();
    }
  }

  /// The task is interrupted here and now, since the master may be dead and its child programs must not outlive it.
  void pass_on_signal() {
    if (caught_signal() == 0 || std::exchange(signalled_, true)) return;
    world_.send({0, Kind::signal, std::to_string(caught_signal())});
    thread_.interrupt();
  }

  void beat() {
    if (++missed_beats_ > heartbeat_.most_missed) {
      world_.mark_broken();
      throw std::runtime_error(
          fmt::format("rank 0 has been silent for {:g} s: it was killed, or its host is down", heartbeat_.patience()));
    }
    world_.send({0, Kind::beat});
  }

  World& world_;
  Heartbeat heartbeat_;
  ComputeThread thread_;
  Metronome beats_;
  int missed_beats_ = 0;
  double idle_since_ = now();
  bool computing_ = false;
  bool signalled_ = false;
  bool dismissed_ = false;
};

}  // namespace

void run_worker(World& world, Compute compute, const Heartbeat& heartbeat) {
  Worker(world, std::move(compute), heartbeat).run();
}

}  // namespace spinodal::cluster
