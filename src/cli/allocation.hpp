#pragma once

#include <optional>

#include "cluster/clock.hpp"

namespace spinodal::cli {

/// The Slurm job that this process runs in. Moments are on the clock of cluster::now().
struct Allocation {
  double asked_at = 0;
  std::optional<double> end;  ///< cluster::kNever without a time limit; nothing if Slurm would not tell

  /// By when a run should be over, so that its script has the time to requeue it.
  double deadline() const;

  /// Whether a SIGUSR1 at this moment is Slurm's warning of the end, and not someone's own request.
  bool is_ending() const;
};

/// Nothing outside Slurm.
std::optional<Allocation> find_allocation();

}  // namespace spinodal::cli
