#include "cluster/master.hpp"

#include <fmt/format.h>

#include <csignal>
#include <deque>
#include <exception>
#include <stdexcept>
#include <utility>

#include "cluster/compute_thread.hpp"
#include "cluster/signals.hpp"

namespace spinodal::cluster {
namespace {

constexpr double kLongestPause = 2e-3;       // a worker waits half of this for its next batch, on average
constexpr double kLongestPauseAlone = 0.01;  // only signals and saves are then waited for
constexpr double kTickPeriod = 0.1;

class Master {
 public:
  Master(World& world, Ledger& ledger, Compute compute, const MasterOptions& options)
      : world_(world),
        ledger_(ledger),
        options_(options),
        own_thread_(std::move(compute)),
        saver_(ledger, options.saving),
        ranks_(static_cast<std::size_t>(world.size())),
        beats_(options.heartbeat.period) {
    for (int rank = 1; rank <= world.size(); ++rank) idle_.push_back(rank % world.size());  // itself last
  }

  Ending run() {
    while (!stopping() && (tasks_out() > 0 || !held_.empty() || may_have_tasks_)) {
      guarded([&] {
        watch_for_stop();
        hand_out();
        if (!saver_.running() && saver_.due()) saver_.start();
      });
      listen();
    }
    wind_down();
    if (ending_.signal == SIGTERM) guarded([&] { require_answers(); });
    for (int rank = 1; rank < world_.size(); ++rank) world_.send({rank, Kind::dismiss});
    if (error_) std::rethrow_exception(error_);
    return ending_;
  }

 private:
  struct Rank {
    std::optional<Bytes> task;
    int missed_beats = 0;
    bool owes_answer = false;  ///< to an interruption
  };

  /// A task's result or failure that the ledger has yet to see, because it is being saved.
  struct Held {
    Bytes task;
    Message outcome;
  };

  bool stopping() const { return error_ || ending_.cause != Ending::Cause::no_task_left; }
  std::size_t tasks_out() const { return ranks_.size() - idle_.size(); }

  /// Keeps the first exception for the end, so that tasks are interrupted and workers dismissed whatever happens.
  template <class Action>
  void guarded(const Action& action) {
    try {
      action();
    } catch (const std::exception&) {
      if (!error_) error_ = std::current_exception();
    }
  }

  void stop(const Ending& ending) {
    if (!stopping()) ending_ = ending;
  }

  void watch_for_stop() {
    if (const int signal = caught_signal()) stop({Ending::Cause::signal, signal});
    // Room for a save that has just begun and for the last one, but a slow disk may not take all the time there is.
    const double reserve = std::min(2 * saver_.seconds(), (options_.deadline - started_) / 2);
    if (now() + reserve >= options_.deadline) stop({Ending::Cause::deadline});
  }

  void hand_out() {
    while (may_have_tasks_ && !idle_.empty() && !stopping()) {
      std::optional<Bytes> task = ledger_.next();
      may_have_tasks_ = task.has_value();
      if (!task) return;
      const int rank = idle_.front();
      idle_.pop_front();
      ranks_[rank].task = task;
      rank == 0 ? own_thread_.start(std::move(*task)) : world_.send({rank, Kind::task, std::move(*task)});
      quiet_since_ = now();
    }
  }

  /// Deals with one message, or sleeps a little if there is none.
  void listen() {
    std::optional<Message> message = own_thread_.wait(0);
    if (!message) message = world_.receive();
    if (!message) {
      const double longest = world_.size() > 1 ? kLongestPause : kLongestPauseAlone;
      message = own_thread_.wait(poll_pause(quiet_since_, longest, world_.transferring()));
    }
    if (message) answer(std::move(*message));
    guarded([&] {
      pass_on_held();
      if (ticks_.due()) ledger_.tick();
      if (beats_.due()) count_missed_beats();
    });
  }

  void answer(Message message) {
    Rank& sender = ranks_[message.rank];
    sender.missed_beats = 0;
    sender.owes_answer = false;
    if (message.kind == Kind::beat) return world_.send(std::move(message));
    if (message.kind == Kind::signal) return stop({Ending::Cause::signal, std::stoi(message.body)});
    idle_.push_back(message.rank);
    held_.push_back({std::exchange(sender.task, std::nullopt).value(), std::move(message)});
    quiet_since_ = now();
  }

  void pass_on_held() {
    if (saver_.running()) return;
    for (const Held& held : std::exchange(held_, {})) {
      const Bytes& body = held.outcome.body;
      held.outcome.kind == Kind::result ? ledger_.take(held.task, body) : ledger_.fail(held.task, body);
      saver_.touch();
      may_have_tasks_ = true;
    }
  }

  void count_missed_beats() {
    for (int rank = 1; rank < world_.size(); ++rank) {
      if (++ranks_[rank].missed_beats <= options_.heartbeat.most_missed) continue;
      world_.mark_broken();
      throw std::runtime_error(fmt::format("rank {} has been silent for {:g} s: it was killed, or its host is down",
                                           rank, options_.heartbeat.patience()));
    }
  }

  /// No save waits for a task, since the launcher may kill us at any moment: Open MPI 5 does 0.25 s after its SIGTERM.
  void wind_down() {
    const double stopped = now();
    own_thread_.interrupt();
    for (int rank = 1; rank < world_.size(); ++rank) {
      ranks_[rank].owes_answer = ranks_[rank].task.has_value();
      if (ranks_[rank].task) world_.send({rank, Kind::interrupt});
    }
    const auto awaited = [&] { return tasks_out() > 0 && now() < stopped + options_.grace; };
    for (bool saving = true; saving || saver_.unsaved() || !held_.empty() || awaited(); listen()) {
      guarded([&] {
        if (!saver_.running() && saver_.unsaved()) saver_.start();
        saving = saver_.running();
      });
    }
  }

  /// SIGTERM is also how a launcher ends a job in which a rank has died, and that must not pass for an orderly stop.
  void require_answers() {
    const auto silent = std::ranges::find_if(ranks_, &Rank::owes_answer);
    if (silent == ranks_.end()) return;
    world_.mark_broken();
    throw std::runtime_error(fmt::format(
        "rank {} does not answer: it has crashed or was killed, perhaps for lack of memory", silent - ranks_.begin()));
  }

  World& world_;
  Ledger& ledger_;
  MasterOptions options_;
  ComputeThread own_thread_;
  Saver saver_;
  std::vector<Rank> ranks_;
  std::deque<int> idle_;
  std::vector<Held> held_;
  bool may_have_tasks_ = true;
  double started_ = now();
  double quiet_since_ = now();
  Metronome beats_;
  Metronome ticks_{kTickPeriod};
  Ending ending_;
  std::exception_ptr error_;
};

}  // namespace

Ending run_master(World& world, Ledger& ledger, Compute compute, const MasterOptions& options) {
  return Master(world, ledger, std::move(compute), options).run();
}

}  // namespace spinodal::cluster
