#include "cluster/saver.hpp"

#include <algorithm>

#include "cluster/clock.hpp"

namespace spinodal::cluster {

Saver::Saver(Ledger& ledger, const SaveOptions& options)
    : ledger_(ledger),
      options_(options),
      seconds_(options.expected_seconds),
      due_at_(now() + options.expected_seconds / options.cpu_share) {}

bool Saver::due() const { return unsaved_ && now() >= due_at_; }

void Saver::start() {
  unsaved_ = false;
  save_ = std::async(std::launch::async, [this] {
    const double started = now();
    ledger_.save();
    return Cost{.wall = now() - started, .cpu = thread_cpu_seconds()};
  });
}

bool Saver::running() {
  if (!save_.valid()) return false;
  if (save_.wait_for(std::chrono::seconds(0)) != std::future_status::ready) return true;
  const Cost cost = save_.get();
  seconds_ = cost.wall;
  due_at_ = now() + std::max({options_.shortest_gap, cost.cpu / options_.cpu_share, cost.wall / options_.wall_share});
  return false;
}

}  // namespace spinodal::cluster
