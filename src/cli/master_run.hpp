#pragma once

#include <optional>
#include <string>

#include "cli/allocation.hpp"
#include "cli/console.hpp"
#include "cli/hosts.hpp"
#include "cli/job_options.hpp"
#include "cluster/master.hpp"
#include "store/files.hpp"

namespace spinodal::cli {

/// Rank 0's side of `run`: a sweep as the ledger of the cluster's master, and what the user is told about it.
class MasterRun : cluster::Ledger {
 public:
  /// Makes every check that can refuse the run, and only then opens the checkpoints. `started` is when the clock of
  /// --time-limit began. Throws InputError.
  MasterRun(const JobOptions& given, const Hosts& hosts, int ranks, double started);

  /// Empty if there is nothing to compute.
  std::string briefing() const;

  /// Computes what is left, reports on it and returns the exit status.
  int finish(cluster::World& world, const cluster::Compute& compute);

  /// Reports on a file that needs no work, and returns the exit status.
  int report_up_to_date();

 private:
  MasterRun(sweep::Job job, const sweep::SweepOptions& options, double deadline);

  std::optional<cluster::Bytes> next() override;
  void take(const cluster::Bytes& batch, const cluster::Bytes& result) override;
  void fail(const cluster::Bytes& batch, const std::string& message) override;
  void save() override;
  void tick() override;

  void heed_allocation();

  /// " without --fresh" or the like, once that option has done its work and would only start over.
  std::string options_to_drop() const;

  int report_stop(const cluster::Ending& ending);
  int report_end();

  sweep::SweepOptions options_;
  double deadline_;
  std::optional<Allocation> allocation_;
  store::Lock lock_;
  sweep::Sweep sweep_;
  Console console_;
  bool saved_ = false;
  std::vector<sweep::TaskProgress> first_checkpoints_;
  cluster::Metronome looks_{1};  ///< at the checkpoints
  std::string under_way_;        ///< what the last look showed
};

}  // namespace spinodal::cli
