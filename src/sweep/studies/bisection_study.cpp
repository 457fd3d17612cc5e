#include <fmt/format.h>

#include <array>
#include <cmath>
#include <stdexcept>

#include "sweep/studies/bisection.hpp"
#include "sweep/studies/setup.hpp"
#include "sweep/studies/study.hpp"

namespace spinodal::sweep {
namespace {

/// Without the error that decides, every try would seem to fail.
void require_error(const Errors& errors, Metric metric) {
  if (!std::isnan(std::array{errors.x, errors.f, errors.z}.at(static_cast<std::size_t>(metric)))) return;
  throw std::runtime_error(fmt::format(
      "the estimate has no {}, by which success is judged; choose another [success] metric", name_of(metric)));
}

/// A task finds the smallest pi at which one algorithm succeeds on the first columns of one instance.
class BisectionStudy final : public Study {
 public:
  explicit BisectionStudy(const Job& job) : job_(job) {}

  void lay_out(Results& results) const override {
    Table& table = results[Part::bisections];
    table.grid = job_.bisections;
    table.conditions = {{"pi_from", job_.pi_from}, {"pi_to", job_.pi_to}};
    table.columns = columns_of(quantities_);
  }

  void ask(Results& results) const override {
    results[Part::bisections].allocate(kNotAsked);
    for (const Request& request : job_.bisection_requests) results[Part::bisections].ask(request.grid);
  }

  void enqueue(const Results& results, std::size_t study, Queue& queue) const override {
    // The top, and then each halving at about the middle of the range.
    const double halvings = std::max(std::log2(std::log(job_.pi_to / job_.pi_from) / std::log(kBisectionRatio)), 0.0);
    const double runs = 1 + std::ceil(halvings) * std::sqrt(job_.pi_from / job_.pi_to);
    const auto pending = [&](std::size_t cell) { return results[Part::bisections].status[cell] == kPending; };
    enqueue_trials(job_, job_.bisections, pending, runs, study, queue);
  }

  std::vector<Cell> cells(std::size_t index) const override { return {{Part::bisections, index}}; }
  std::string describe(std::size_t index) const override { return "bisection with " + job_.bisections.describe(index); }
  std::string place(std::size_t index) const override {
    return place_of(job_.bisection_requests, job_.bisections, index);
  }

  Answer compute(const Task& task, const Resources& resources) const override {
    const Setup setup(job_, job_.bisections, task.ticket.index);
    const auto teacher_at = [&](double pi) {
      Parameters teacher = setup.teacher;
      teacher.pi = pi;
      return teacher;
    };
    const auto samples_at = [&](double pi) { return shape_of(teacher_at(pi), setup.instance.atoms).p; };
    const auto pi_of = [&](Index samples) {
      return static_cast<double>(samples) / static_cast<double>(setup.instance.atoms);
    };
    const Metric metric = success_metric(job_.success, setup.teacher);
    const SuccessTest is_success(job_.success, setup.teacher);
    TaskCheckpoint checkpoint(resources.checkpointing, [&] {
      const std::string rule = fmt::format("{} {} {}", job_.pi_from, name_of(metric), job_.success.below);
      return setup.identity(describe(task.ticket.index), rule, resources.threads);
    });

    // The tries that a checkpoint remembers lead the bisection back to where it was.
    std::size_t next = 0;
    const auto succeeds = [&](Index samples) {
      if (next == checkpoint.tries.size()) {
        const TrialResult result =
            run_trial(teacher_at(pi_of(samples)), setup.instance, setup.algorithm,
                      {.threads = resources.threads, .stop = resources.stop, .checkpoint = &checkpoint});
        if (result.outcome == Outcome::interrupted) throw Interruption{};
        if (result.outcome != Outcome::diverged) require_error(result.score.mse, metric);
        checkpoint.tries.push_back(is_success(result.score.mse) ? 1 : 0);
      }
      return checkpoint.tries[next++] != 0;
    };
    const std::optional<Index> fewest = fewest_samples(samples_at(job_.pi_from), samples_at(job_.pi_to), succeeds);

    double needed = kInfinity;
    if (fewest) needed = pi_of(*fewest);
    Answer answer;
    answer.add(task.cells.front(), kConverged, quantities_, needed);
    return answer;
  }

 private:
  const Job& job_;
  Quantities<double> quantities_{
      {{"pi_needed", "smallest pi that succeeded; infinite if the top of the range failed"}, std::identity()}};
};

}  // namespace

std::unique_ptr<const Study> bisection_study(const Job& job) { return std::make_unique<BisectionStudy>(job); }

}  // namespace spinodal::sweep
