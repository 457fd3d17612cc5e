#include "cluster/signals.hpp"

#include <atomic>
#include <csignal>
#include <map>

namespace spinodal::cluster {
namespace {

const std::map<int, std::string> kStopSignals{
    {SIGUSR1, "SIGUSR1"}, {SIGTERM, "SIGTERM"}, {SIGINT, "SIGINT"}, {SIGHUP, "SIGHUP"}};

std::atomic<int> first_signal{0};
static_assert(std::atomic<int>::is_always_lock_free);

void note(int signal) {
  int none = 0;
  first_signal.compare_exchange_strong(none, signal);
}

/// Unlike SIG_IGN, a handler is not passed on to the programs that a task starts.
void overlook(int /*signal*/) {}

void handle(int signal, void (*handler)(int)) {
  struct sigaction action {};
  ::sigaction(signal, nullptr, &action);
  if (signal == SIGHUP && action.sa_handler == SIG_IGN) return;  // nohup
  action.sa_handler = handler;
  action.sa_flags = SA_RESTART;
  ::sigaction(signal, &action, nullptr);
}

}  // namespace

void catch_signals() {
  for (const auto& entry : kStopSignals) handle(entry.first, note);
  for (const int signal : {SIGPIPE, SIGXFSZ}) handle(signal, overlook);
}

int caught_signal() { return first_signal; }

std::string signal_name(int signal) { return kStopSignals.at(signal); }

}  // namespace spinodal::cluster
