#include "sweep/schedule/plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "sweep/schedule/agenda.hpp"
#include "sweep/schedule/messages.hpp"
#include "sweep/schedule/worker.hpp"

namespace spinodal::sweep {
namespace {

/// The time for sampling trials is shared among the lanes, each of which gets some at least.
constexpr double kTrialSampleSeconds = 15;
constexpr double kLeastLaneSeconds = 2;
constexpr int kMostSamples = 12;

/// Theory is sampled in runs of consecutive tasks, which share tables as they do in a sweep.
constexpr double kTheoryRunSeconds = 0.05;
constexpr double kTheorySampleSeconds = 1;

/// The k-th of a sequence in (0, 1) whose every beginning is evenly spread, and which keeps step with no grid.
double spread(int k) {
  constexpr double kGoldenSection = 0.6180339887498949;
  return std::fmod(0.5 + k * kGoldenSection, 1.0);
}

struct Timing {
  double seconds = 0;
  bool finished = false;
  std::string failure;
};

/// What the sample of a lane showed.
struct Sample {
  std::vector<double> corrections;  ///< seconds over cost, of tasks drawn in proportion to their cost
  double spent = 0;
  double once = 0;  ///< seconds that a process spends on tables which all the tasks share
  bool cut_short = false;

  double correction() const {
    double sum = 0;
    for (const double one : corrections) sum += one;
    return corrections.empty() ? 1 : sum / static_cast<double>(corrections.size());
  }
};

class Planner {
 public:
  Planner(const Agenda& agenda, Plan& plan)
      : agenda_(agenda), worker_(pack(Briefing::of(agenda.job, agenda.options.threads))), plan_(plan) {}

  void add(const Queue::Lane& lane, double budget) {
    const Sample sample = lane.urgent ? sample_theory(lane) : sample_trials(lane, budget);
    const Ticket& dearest = lane.by_cost.begin()->second.first;
    plan_.seconds += sample.once + sample.correction() * lane.cost_left;
    note_length(dearest, sample.correction() * dearest.cost);
    if (sample.cut_short) {
      plan_.warnings.push_back(
          fmt::format("tasks like the {} are too long to time here, so their estimate is rough", describe(dearest)));
    }
  }

 private:
  std::string describe(const Ticket& ticket) const { return agenda_.study(ticket).describe(ticket.index); }

  void note_length(const Ticket& ticket, double seconds) {
    if (seconds <= plan_.longest_seconds) return;
    plan_.longest_seconds = seconds;
    plan_.longest_task = describe(ticket);
  }

  Timing time(const Ticket& ticket, const std::stop_token& stop) const {
    const auto answers = unpack<Answers>(worker_.compute(pack(Batch{agenda_.task(ticket)}), stop));
    return answers.empty() ? Timing{} : Timing{answers.front().seconds, true, answers.front().failure};
  }

  Timing time_within(const Ticket& ticket, double limit) const {
    std::stop_source alarm;
    const std::jthread timer([&](const std::stop_token& cancelled) {
      std::mutex mutex;
      std::unique_lock lock(mutex);
      std::condition_variable_any().wait_for(lock, cancelled, std::chrono::duration<double>(limit),
                                             [] { return false; });
      alarm.request_stop();
    });
    const Timing timing = time(ticket, alarm.get_token());
    return timing.finished ? timing : Timing{limit};
  }

  /// The block from that task on at which this share of the cost of the tasks within `most_cost` is reached.
  static Queue::Block draw(const Queue::Lane& lane, double share, double most_cost) {
    const auto first = lane.by_cost.lower_bound(most_cost);
    const auto cost_of = [](const auto& entry) { return entry.first * static_cast<double>(entry.second.count); };
    double rest = 0;
    for (auto entry = first; entry != lane.by_cost.end(); ++entry) rest += share * cost_of(*entry);
    auto entry = first;
    for (; std::next(entry) != lane.by_cost.end() && rest >= cost_of(*entry); ++entry) rest -= cost_of(*entry);
    Queue::Block block = entry->second;
    const std::size_t skipped = std::min(static_cast<std::size_t>(rest / entry->first), block.count - 1);
    block.first.index += skipped;
    block.count -= skipped;
    return block;
  }

  static int samples_of(const Queue::Lane& lane) {
    return static_cast<int>(std::min<std::size_t>(lane.unfinished, kMostSamples));
  }

  Sample sample_theory(const Queue::Lane& lane) {
    Sample sample;
    const Ticket& first = lane.by_cost.begin()->second.first;
    const double cold = time(first, {}).seconds;
    note_length(first, cold);
    for (int k = 0; k < samples_of(lane) && sample.spent < kTheorySampleSeconds; ++k) {
      auto [ticket, count] = draw(lane, spread(k), kInfinity);
      double seconds = 0;
      double cost = 0;
      for (; count > 0 && seconds < kTheoryRunSeconds; --count, ++ticket.index) {
        const Timing timing = time(ticket, {});
        note_length(ticket, timing.seconds);
        seconds += timing.seconds;
        cost += ticket.cost;
      }
      sample.corrections.push_back(seconds / cost);
      sample.spent += seconds;
    }
    sample.once = std::max(cold - sample.correction() * first.cost, 0.0);
    return sample;
  }

  Sample sample_trials(const Queue::Lane& lane, double budget) {
    Sample sample;
    const double cheapest = lane.by_cost.rbegin()->first;
    for (int k = 0; k < samples_of(lane) && sample.spent < budget / 2; ++k) {
      const Ticket ticket = draw(lane, spread(k), std::max(budget / 2 / sample.correction(), cheapest)).first;
      const Timing timing = time_within(ticket, budget - sample.spent);
      if (!timing.failure.empty()) {
        plan_.warnings.push_back(fmt::format("the {} fails: {}", describe(ticket), timing.failure));
        break;
      }
      // Of a task that was stopped, only a lower bound is known.
      sample.cut_short = !timing.finished;
      sample.corrections.push_back(std::max(timing.seconds / ticket.cost, timing.finished ? 0 : sample.correction()));
      sample.spent += timing.seconds;
      note_length(ticket, timing.seconds);
    }
    return sample;
  }

  const Agenda& agenda_;
  Worker worker_;
  Plan& plan_;
};

}  // namespace

Plan make_plan(Job job, SweepOptions options) {
  const Agenda agenda(std::move(job), std::move(options));
  agenda.require_memory(agenda.options.memory, 1);
  const std::vector<Ticket> largest = agenda.queue.largest(1);
  const Results& results = agenda.results;
  Plan plan{.points = tally(results[Part::theory]).asked,
            .lines = tally(results[Part::transitions]).asked,
            .trials = tally(results[Part::trials]).asked,
            .bisections = tally(results[Part::bisections]).asked,
            .done = results.counted().finished,
            .task_bytes = largest.empty() ? 0 : largest.front().bytes,
            .master_bytes = agenda.master_bytes(),
            .file_bytes = agenda.file_bytes()};

  const std::vector<Queue::Lane>& lanes = agenda.queue.lanes();
  const auto trial_lanes =
      std::ranges::count_if(lanes, [](const auto& lane) { return !lane.urgent && lane.unfinished > 0; });
  const double budget =
      std::max(kTrialSampleSeconds / std::max(static_cast<double>(trial_lanes), 1.0), kLeastLaneSeconds);
  Planner planner(agenda, plan);
  for (const Queue::Lane& lane : lanes) {
    if (lane.unfinished > 0) planner.add(lane, budget);
  }
  return plan;
}

}  // namespace spinodal::sweep
