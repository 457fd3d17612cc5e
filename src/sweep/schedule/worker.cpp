#include "sweep/schedule/worker.hpp"

#include <chrono>
#include <exception>

#include "sweep/schedule/messages.hpp"

namespace spinodal::sweep {
namespace {

using Clock = std::chrono::steady_clock;

/// Past this the rest of a batch goes back to the master, which has misjudged it. That keeps the ranks evenly loaded,
/// and bounds the finished work that no save can reach.
constexpr double kLongestBatchSeconds = 0.5;

double seconds_since(Clock::time_point begin) { return std::chrono::duration<double>(Clock::now() - begin).count(); }

Answer attempt(const Study& study, const Task& task, const Resources& resources) {
  try {
    return study.compute(task, resources);
  } catch (const std::bad_alloc&) {
    return {.failure = "out of memory; use fewer ranks on a host, or smaller sizes"};
  } catch (const std::exception& error) {
    // The signal that stops a run may also have ended an external program, which is then not at fault.
    return {.failure = error.what(), .interrupted = resources.stop.stop_requested()};
  }
}

}  // namespace

struct Worker::State {
  Briefing briefing;
  Studies studies = studies_of(briefing.job);
};

Worker::Worker(const std::string& briefing) : state_(new State{unpack_briefing(briefing)}) {}

Worker::~Worker() = default;

std::string Worker::compute(const std::string& batch, const std::stop_token& stop) const {
  const auto batch_began = Clock::now();
  Packer replies;
  for (const Task& task : unpack_batch(batch)) {
    if (stop.stop_requested()) break;
    const auto began = Clock::now();
    Answer answer = attempt(*state_->studies.at(task.ticket.study), task, {state_->briefing.threads, stop});
    if (answer.interrupted) break;
    pack_reply(replies, {seconds_since(began), answer.failure, answer.rows.bytes()});
    if (seconds_since(batch_began) > kLongestBatchSeconds) break;
  }
  return std::move(replies.bytes());
}

}  // namespace spinodal::sweep
