// A sweep without physics, through which test_master.py drives the master and its workers.
//
// Usage: toy_sweep SAVE TASK...
//   SAVE is "quick", "failing", "patient" for a first save that ends only when every task has been handed out, or
//   "never" for no save before a stop, and no end to the wait for tasks after it.
//   A TASK is "echo:BYTES", "throw", "wait" (until interrupted), "deaf" (never returns) or "twice" (comes back once).
// Prints a line for each result, failure and save, and "waiting RANK PID" when a task that does not end has begun.
// A rank that enters MPI_Finalize creates the file "finalizing".
#include <fmt/format.h>
#include <mpi.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <deque>
#include <fstream>
#include <stdexcept>
#include <thread>

#include "cluster/master.hpp"
#include "cluster/signals.hpp"
#include "cluster/worker.hpp"

namespace spinodal::cluster {
namespace {

constexpr Heartbeat kQuickHeartbeat{.period = 0.25, .most_missed = 20};

void say(const std::string& line) {
  std::fputs((line + "\n").c_str(), stdout);
  std::fflush(stdout);
}

void nap() { std::this_thread::sleep_for(std::chrono::milliseconds(10)); }

Bytes pattern(std::size_t size) {
  Bytes bytes(size, '\0');
  for (std::size_t i = 0; i < size; ++i) bytes[i] = static_cast<char>(i % 251);
  return bytes;
}

Bytes compute(int rank, const Bytes& task, const std::stop_token& stop) {
  if (task == "throw") throw std::runtime_error("thrown on purpose");
  if (task == "wait" || task == "deaf") {
    say(fmt::format("waiting {} {}", rank, ::getpid()));
    while (task == "deaf" || !stop.stop_requested()) nap();
  }
  return task;
}

class ToyLedger : public Ledger {
 public:
  ToyLedger(std::string save, const std::vector<std::string>& tasks) : save_(std::move(save)), left_(tasks.size()) {
    for (const std::string& task : tasks) {
      tasks_.push_back(task.starts_with("echo:") ? pattern(std::stoul(task.substr(5))) : task);
    }
  }

  std::optional<Bytes> next() override {
    if (tasks_.empty()) return std::nullopt;
    Bytes task = std::move(tasks_.front());
    tasks_.pop_front();
    --left_;
    return task;
  }

  void take(const Bytes& task, const Bytes& result) override {
    if (saving_ || result != task) throw std::logic_error("a result came during a save, or for another task");
    if (task == "twice") {
      tasks_.emplace_back("again");
      ++left_;
    }
    ++taken_;
    say("took " + (task == pattern(task.size()) ? fmt::format("echo:{}", task.size()) : task));
  }

  void fail(const Bytes& task, const std::string& message) override { say("failed " + task + ": " + message); }

  void save() override {
    if (save_ == "failing") throw std::runtime_error("the disk is full");
    saving_ = true;
    while (save_ == "patient" && left_ > 0) nap();
    say(fmt::format("saved {}", taken_));
    saving_ = false;
  }

 private:
  std::string save_;
  std::deque<Bytes> tasks_;
  std::atomic<std::size_t> left_;
  std::atomic<bool> saving_ = false;
  int taken_ = 0;
};

int run(World& world, const std::vector<std::string>& arguments) {
  const Compute toy = [rank = world.rank()](const Bytes& task, const std::stop_token& stop) {
    return compute(rank, task, stop);
  };
  world.broadcast({});
  if (world.rank() > 0) {
    run_worker(world, toy, kQuickHeartbeat);
    return 0;
  }
  ToyLedger ledger(arguments.at(0), {arguments.begin() + 1, arguments.end()});
  const MasterOptions usual{.heartbeat = kQuickHeartbeat, .grace = 3};
  const MasterOptions never{.saving = {.expected_seconds = 1e9}, .grace = kNever};
  const Ending ending = run_master(world, ledger, toy, arguments[0] == "never" ? never : usual);
  say("ended by " + (ending.signal != 0 ? signal_name(ending.signal) : "itself"));
  return 0;
}

}  // namespace
}  // namespace spinodal::cluster

extern "C" int MPI_Finalize() {
  std::ofstream("finalizing").close();
  return PMPI_Finalize();
}

int main(int argc, char** argv) {
  spinodal::cluster::catch_signals();
  spinodal::cluster::World world;
  try {
    world.exit(spinodal::cluster::run(world, {argv + 1, argv + argc}));
  } catch (const std::exception& error) {
    std::printf("error: %s\n", error.what());
    world.exit(1);
  }
}
