#include "sweep/schedule/worker.hpp"

#include <chrono>
#include <cstdio>
#include <exception>

#include "sweep/schedule/messages.hpp"

namespace spinodal::sweep {
namespace {

/// Past this the rest of a batch goes back to the master, which has misjudged it. That keeps the ranks evenly loaded,
/// and bounds the finished work that no save can reach.
constexpr double kLongestBatchSeconds = 0.5;

double now() { return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count(); }

/// Nothing if a stop has interrupted it.
std::optional<Answer> attempt(const Study& study, const Task& task, const Resources& resources) {
  try {
    return study.compute(task, resources);
  } catch (const Interruption&) {
    return std::nullopt;
  } catch (const std::bad_alloc&) {
    return Answer{.failure = "out of memory; use fewer ranks on a host, or smaller sizes"};
  } catch (const std::exception& error) {
    // The signal that stops a run may also have ended an external program, which is then not at fault.
    return resources.stop.stop_requested() ? std::nullopt : std::optional(Answer{.failure = error.what()});
  }
}

}  // namespace

struct Worker::State {
  Briefing briefing;
  Job job = briefing.job();
  Studies studies = studies_of(job);
  Checkpointing checkpointing{.folder = briefing.checkpoint_folder,
                              .expected = {briefing.checkpoints.begin(), briefing.checkpoints.end()},
                              .deadline = now() + briefing.seconds_left,
                              .clock = now,
                              .warn = [](const std::string& message) { std::fputs((message + "\n").c_str(), stderr); }};
};

Worker::Worker(const std::string& briefing) : state_(new State{unpack<Briefing>(briefing)}) {}

Worker::~Worker() = default;

std::string Worker::compute(const std::string& batch, const std::stop_token& stop) const {
  const double batch_began = now();
  Answers answers;
  for (const Task& task : unpack<Batch>(batch)) {
    if (stop.stop_requested()) break;
    const double began = now();
    Checkpointing& checkpointing = state_->checkpointing;
    checkpointing.file.clear();
    std::optional<Answer> answer =
        attempt(*state_->studies.at(task.ticket.study), task, {state_->briefing.threads, stop, checkpointing});
    if (!answer) break;
    answer->seconds = now() - began;
    answer->checkpoint = checkpointing.file;
    answers.push_back(std::move(*answer));
    if (now() - batch_began > kLongestBatchSeconds) break;
  }
  return pack(std::move(answers));
}

}  // namespace spinodal::sweep
