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
    Setup setup(job_, job_.bisections, task.ticket.index);
    const auto samples_at = [&](double pi) {
      setup.teacher.pi = pi;
      return setup.shape().p;
    };
    const auto pi_of = [&](Index samples) {
      return static_cast<double>(samples) / static_cast<double>(setup.instance.atoms);
    };
    const SuccessTest is_success(job_.success, setup.teacher);
    bool interrupted = false;
    const auto succeeds = [&](Index samples) {
      if (interrupted) return false;
      setup.teacher.pi = pi_of(samples);
      const TrialResult result = run_trial(setup.teacher, setup.instance, setup.algorithm,
                                           {.threads = resources.threads, .stop = resources.stop});
      interrupted = result.outcome == Outcome::interrupted;
      if (!interrupted && result.outcome != Outcome::diverged) {
        require_error(result.score.mse, success_metric(job_.success, setup.teacher));
      }
      return is_success(result.score.mse);
    };
    const std::optional<Index> fewest = fewest_samples(samples_at(job_.pi_from), samples_at(job_.pi_to), succeeds);

    double needed = kInfinity;
    if (fewest) needed = pi_of(*fewest);
    Answer answer{.interrupted = interrupted};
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
