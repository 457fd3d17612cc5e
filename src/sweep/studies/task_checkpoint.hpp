#pragma once

#include <cstdint>
#include <functional>
#include <set>
#include <string>
#include <vector>

#include "learn/checkpoint.hpp"
#include "sweep/results/checkpoints.hpp"

namespace spinodal::sweep {

/// What the tasks of one rank share.
struct Checkpointing {
  std::filesystem::path folder;    ///< empty for no checkpoints
  std::set<std::string> expected;  ///< the files that earlier runs left there
  double deadline = kInfinity;     ///< of the run, by the clock
  std::function<double()> clock;   ///< in seconds
  std::function<void(const std::string&)> warn;

  double slowness = 1;  ///< what the last save took, over what a usual disk takes
  bool warned = false;  ///< of a save that failed
  std::string file;     ///< of the present task, once it has one
};

/// The checkpoint of a trial, or of the trials of a bisection. It saves so rarely that this takes under 2% of the time,
/// and once more before a stop. If it cannot save or load, it says so, and the task goes on or starts again.
class TaskCheckpoint final : public Checkpoint {
 public:
  struct Identity {
    std::string file;        ///< stays the same however the job grows
    std::string conditions;  ///< all else that its state depends on
    std::string description;
    std::int64_t most_steps = 0;
  };

  /// Most tasks are too short for a checkpoint, so the identity is asked for only when it is needed.
  TaskCheckpoint(Checkpointing& shared, std::function<Identity()> identify);

  /// Whether each of a bisection's trials succeeded, as far as they are over. The next one gets the stored state.
  std::vector<std::uint8_t> tries;

  void restore(const Persist& state) override;
  void offer(const Moment& moment, const Persist& state) override;

 private:
  Persist with_tries(const Persist& state);
  void load(const Persist& state);
  void save(std::int64_t steps, const Persist& state);

  Checkpointing& shared_;
  std::function<Identity()> identify_;
  bool stored_ = false;  ///< a sound file is yet to be restored
  double saved_at_;      ///< or when the task began
  double cost_ = 0;      ///< of a save, as last foreseen
  bool has_saved_ = false;
  bool saved_for_deadline_ = false;
};

}  // namespace spinodal::sweep
