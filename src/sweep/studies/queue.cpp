#include "sweep/studies/queue.hpp"

#include <algorithm>
#include <cmath>

#include "spinodal/parameters.hpp"

namespace spinodal::sweep {
namespace {

constexpr double kBatchSeconds = 0.2;

/// Batches shrink towards the end of a run so that all ranks finish together, but stay well above a round trip.
constexpr double kLeastBatchSeconds = 0.02;
constexpr double kBatchesLeftPerRank = 2;

/// Bounds a message when tasks take next to no time.
constexpr std::size_t kMostTasksInBatch = 4096;

}  // namespace

std::size_t Queue::add_lane(std::size_t study, bool urgent) {
  lanes_.push_back({.study = study, .urgent = urgent});
  return lanes_.size() - 1;
}

void Queue::add(std::size_t lane, std::size_t index, double cost, double bytes) {
  ++lanes_[lane].unfinished;
  lanes_[lane].cost_left += cost;
  put_back({lane, lanes_[lane].study, index, cost, bytes});
}

void Queue::put_back(const Ticket& ticket) {
  auto& by_cost = lanes_[ticket.lane].by_cost;
  const auto after = by_cost.upper_bound(ticket.cost);
  if (after != by_cost.begin()) {
    Block& last = std::prev(after)->second;
    const bool alike = last.first.cost == ticket.cost && last.first.bytes == ticket.bytes;
    if (alike && last.first.index + last.count == ticket.index) {
      ++last.count;
      return;
    }
  }
  by_cost.emplace_hint(after, ticket.cost, Block{ticket});
}

std::pair<Queue::Lane*, double> Queue::choose(double seconds_left) {
  std::pair<Lane*, double> longest_fit;
  std::pair<Lane*, double> shortest;
  const auto seconds = [](const std::pair<Lane*, double>& choice) {
    return choice.first->correction() * choice.second;
  };
  for (Lane& lane : lanes_) {
    if (lane.by_cost.empty()) continue;
    if (lane.urgent) return {&lane, kInfinity};
    const std::pair least{&lane, lane.by_cost.rbegin()->first};
    if (!shortest.first || seconds(least) < seconds(shortest)) shortest = least;
    if (const auto fit = lane.by_cost.lower_bound(seconds_left / lane.correction()); fit != lane.by_cost.end()) {
      const std::pair most{&lane, fit->first};
      if (!longest_fit.first || seconds(most) > seconds(longest_fit)) longest_fit = most;
    }
  }
  // An estimate may be too high, and an idle rank is of no use, so the shortest is tried even if it does not fit.
  return longest_fit.first ? longest_fit : shortest;
}

std::vector<Ticket> Queue::take(double seconds_left, int ranks) {
  const auto [lane, most_cost] = choose(seconds_left);
  if (!lane) return {};
  const double fair_share = this->seconds_left() / (kBatchesLeftPerRank * ranks);
  const bool measured = lane->cost_done > 0;
  double room = measured ? std::clamp(fair_share, kLeastBatchSeconds, kBatchSeconds) / lane->correction() : 0;

  std::vector<Ticket> batch;
  auto next = lane->by_cost.lower_bound(most_cost);
  do {
    Block& block = next->second;
    batch.push_back(block.first);
    room -= block.first.cost;
    ++block.first.index;
    if (--block.count == 0) next = lane->by_cost.erase(next);
  } while (next != lane->by_cost.end() && next->first <= room && batch.size() < kMostTasksInBatch);
  return batch;
}

void Queue::finish(const Ticket& ticket, double seconds) {
  Lane& lane = lanes_[ticket.lane];
  lane.cost_left = --lane.unfinished == 0 ? 0 : std::max(lane.cost_left - ticket.cost, 0.0);
  if (!(seconds > 0)) return;
  lane.cost_done += ticket.cost;
  lane.seconds_done += seconds;
}

bool Queue::unfinished() const {
  return std::ranges::any_of(lanes_, [](const Lane& lane) { return lane.unfinished > 0; });
}

double Queue::seconds_left() const {
  double seconds = 0;
  for (const Lane& lane : lanes_) seconds += lane.correction() * lane.cost_left;
  return seconds;
}

double Queue::shortest() const {
  double seconds = kInfinity;
  for (const Lane& lane : lanes_) {
    if (!lane.by_cost.empty()) seconds = std::min(seconds, lane.correction() * lane.by_cost.rbegin()->first);
  }
  return std::isinf(seconds) ? 0 : seconds;
}

std::vector<Ticket> Queue::largest(std::size_t count) const {
  std::vector<const Block*> stretches;
  for (const Lane& lane : lanes_) {
    for (const auto& entry : lane.by_cost) stretches.push_back(&entry.second);
  }
  std::ranges::stable_sort(stretches, std::greater<>(), [](const Block* block) { return block->first.bytes; });
  std::vector<Ticket> tickets;
  for (const Block* block : stretches) {
    tickets.insert(tickets.end(), std::min(block->count, count - tickets.size()), block->first);
  }
  return tickets;
}

}  // namespace spinodal::sweep
