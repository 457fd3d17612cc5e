#include "sweep/studies/task_checkpoint.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <system_error>
#include <utility>

#include "sweep/studies/state_file.hpp"

namespace spinodal::sweep {
namespace {

/// Between two saves lie at least so many seconds, and so many times the cost of one.
constexpr double kShortestPeriod = 1;
constexpr double kPeriodOverCost = 60;

/// The cost of a task's first save is only a guess, which may delay it by no more than this.
constexpr double kLongestFirstPeriod = 180;

/// Less work than this is not saved even before a stop.
constexpr double kLeastWork = 0.05;

// Of a usual disk.
constexpr double kLatency = 5e-3;
constexpr double kBytesPerSecond = 300e6;

}  // namespace

TaskCheckpoint::TaskCheckpoint(Checkpointing& shared, std::function<Identity()> identify)
    : shared_(shared), identify_(std::move(identify)), saved_at_(shared.clock()) {
  if (!shared.expected.empty() && shared.expected.contains(identify_().file)) {
    load([](Archive& /*archive*/) {});
  }
}

Persist TaskCheckpoint::with_tries(const Persist& state) {
  return [&](Archive& archive) {
    archive(tries);
    state(archive);
  };
}

void TaskCheckpoint::load(const Persist& state) {
  const Identity task = identify_();
  shared_.file = task.file;
  const Loading loading = load_state(shared_.folder / shared_.file, task.conditions, with_tries(state));
  stored_ = loading == Loading::done;
  if (stored_) return;
  const char* fault = loading == Loading::missing   ? "is missing"
                      : loading == Loading::damaged ? "is damaged"
                                                    : "is from other settings, --threads or another build of spinodal";
  shared_.warn(fmt::format("warning: the {} starts again, since its checkpoint {} {}", task.description,
                           (shared_.folder / shared_.file).string(), fault));
}

void TaskCheckpoint::restore(const Persist& state) {
  if (!stored_) return;
  load(state);
  stored_ = false;
  saved_at_ = shared_.clock();
}

void TaskCheckpoint::offer(const Moment& moment, const Persist& state) {
  const double now = shared_.clock();
  const auto is_due = [&] {
    // A long step is cut off by a stop, so the last chance comes before it.
    const bool closing = !saved_for_deadline_ && now + 2 * (moment.step_seconds + cost_) > shared_.deadline;
    const double period =
        std::clamp(kPeriodOverCost * cost_, kShortestPeriod, has_saved_ ? kInfinity : kLongestFirstPeriod);
    return now - saved_at_ >= (moment.stopping || closing ? std::clamp(cost_, kLeastWork, period) : period);
  };
  if (shared_.folder.empty() || !is_due()) return;
  const double usual = kLatency + state_bytes(state) / kBytesPerSecond;
  cost_ = shared_.slowness * usual;
  if (!is_due()) return;

  save(moment.steps, state);
  saved_at_ = shared_.clock();
  has_saved_ = true;
  cost_ = saved_at_ - now;
  shared_.slowness = cost_ / usual;
  saved_for_deadline_ = saved_at_ + 2 * moment.step_seconds + cost_ > shared_.deadline;
}

void TaskCheckpoint::save(std::int64_t steps, const Persist& state) {
  const Identity task = identify_();
  shared_.file = task.file;
  try {
    save_state(shared_.folder / shared_.file, {task.description, std::ssize(tries), steps, task.most_steps},
               task.conditions, with_tries(state));
  } catch (const std::system_error& error) {
    if (std::exchange(shared_.warned, true)) return;
    shared_.warn(
        fmt::format("warning: cannot write a checkpoint in {}: {}; a stop will lose the work of this rank's trial",
                    shared_.folder.string(), error.code().message()));
  }
}

}  // namespace spinodal::sweep
