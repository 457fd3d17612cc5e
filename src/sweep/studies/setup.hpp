#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>

#include "sweep/job/twins.hpp"
#include "sweep/results/table.hpp"
#include "sweep/studies/queue.hpp"
#include "sweep/studies/task_checkpoint.hpp"

namespace spinodal::sweep {

/// What a cell of the trials, their summary or the bisections asks for.
struct Setup {
  /// A bisection takes `tried` for its key; by default the easiest value of its range.
  Setup(const Job& job, const Grid& grid, std::size_t cell, std::optional<double> tried = {});

  Shape shape() const { return shape_of(teacher, instance.atoms); }

  /// The teacher's model at the sizes of the instance.
  Parameters realised_teacher() const { return realised(teacher, shape()); }

  /// Of one trial, with making and scoring its instance.
  Demand demand() const;

  /// For a task of that description, whose state also depends on `more`.
  TaskCheckpoint::Identity identity(const std::string& description, const std::string& more, int threads) const;

  bool bisection;
  Assignments values;  ///< of the cell's keys and variables
  std::string name;    ///< of the algorithm
  const JobAlgorithm& entry;
  Algorithm algorithm;
  Start start;
  Parameters teacher;
  InstanceId instance;
};

/// Queues a task for each cell of a grid with `trial` that is the first of its twins and `pending`, in a lane for each
/// algorithm and start. A task costs as much as `runs` trials.
void enqueue_trials(const Job& job, const Grid& grid, const std::function<bool(std::size_t)>& pending, double runs,
                    std::size_t study, Queue& queue);

/// The place of the first request that has this cell of the grid.
std::string place_of(std::span<const Request> requests, const Grid& grid, std::size_t cell);

}  // namespace spinodal::sweep
