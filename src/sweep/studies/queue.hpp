#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <vector>

namespace spinodal::sweep {

/// A task's place in the queue.
struct Ticket {
  std::size_t lane = 0;
  std::size_t study = 0;  ///< the lane's
  std::size_t index = 0;  ///< among the tasks of that study
  double cost = 0;        ///< in seconds, as estimated before anything was measured
  double bytes = 0;
};

/// The pending tasks. They stand in lanes, within each of which the estimates are off by much the same factor; that
/// factor is learned from the tasks that finish. Handing out a task takes a time logarithmic in their number.
class Queue {
 public:
  /// `count` tasks with consecutive indices, and otherwise equal.
  struct Block {
    Ticket first;
    std::size_t count = 1;
  };

  struct Lane {
    std::size_t study = 0;
    bool urgent = false;                                   ///< is emptied before any other
    std::multimap<double, Block, std::greater<>> by_cost;  ///< pending
    std::size_t unfinished = 0;                            ///< pending or out
    double cost_left = 0;                                  ///< of those
    double cost_done = 0;
    double seconds_done = 0;

    double correction() const { return cost_done > 0 ? seconds_done / cost_done : 1; }
  };

  std::size_t add_lane(std::size_t study, bool urgent);
  void add(std::size_t lane, std::size_t index, double cost, double bytes = 0);

  /// The next batch for one of that many ranks; empty if nothing is pending.
  std::vector<Ticket> take(double seconds_left, int ranks);

  void put_back(const Ticket& ticket);

  /// `seconds` is NaN if the task's time says nothing about the others, as after a failure.
  void finish(const Ticket& ticket, double seconds);

  const std::vector<Lane>& lanes() const { return lanes_; }
  bool unfinished() const;
  double seconds_left() const;
  double shortest() const;  ///< seconds of a pending task; 0 if there is none

  /// The pending tasks that need most memory, the largest first.
  std::vector<Ticket> largest(std::size_t count) const;

 private:
  /// The lane to serve and the greatest cost to take from it.
  std::pair<Lane*, double> choose(double seconds_left);

  std::vector<Lane> lanes_;
};

}  // namespace spinodal::sweep
