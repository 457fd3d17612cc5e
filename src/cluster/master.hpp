#pragma once

#include "cluster/pacing.hpp"
#include "cluster/saver.hpp"
#include "cluster/world.hpp"

namespace spinodal::cluster {

struct MasterOptions {
  double deadline = kNever;  ///< by when the last save should be over
  SaveOptions saving;
  Heartbeat heartbeat;
  double grace = 1.5;  ///< how long interrupted tasks have to report
};

/// Why a run ended.
struct Ending {
  enum class Cause { no_task_left, deadline, signal };
  Cause cause = Cause::no_task_left;
  int signal = 0;
};

/// Rank 0's part: hands the ledger's tasks to all ranks, itself included, saves now and then and at the end, and
/// dismisses the workers. If the ledger throws, or a worker falls silent, it stops the run in order and then throws.
Ending run_master(World& world, Ledger& ledger, Compute compute, const MasterOptions& options);

}  // namespace spinodal::cluster
