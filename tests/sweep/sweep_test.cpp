#include "sweep/schedule/sweep.hpp"

#include <boost/test/unit_test.hpp>
#include <numeric>
#include <set>

#include "spinodal/error.hpp"
#include "sweep/results/statistics.hpp"
#include "sweep/schedule/messages.hpp"
#include "sweep/schedule/worker.hpp"
#include "sweep/studies/bisection.hpp"

namespace spinodal::sweep {
namespace {

namespace tt = boost::test_tools;

using Indices = std::vector<std::size_t>;

Indices indices(const std::vector<Ticket>& batch) {
  Indices all;
  for (const Ticket& ticket : batch) all.push_back(ticket.index);
  return all;
}

Job small_job(const std::vector<std::string>& overrides = {}) {
  return parse_job(
      "[model]\nalpha = [0.5, 1]\nrho = [0.1, 0.2]\ndelta = [0.1, 1]\neta = 0\n[trials]\natoms = 16\ncount = 2",
      "job.toml", overrides);
}

BOOST_AUTO_TEST_SUITE(queue)

BOOST_AUTO_TEST_CASE(theory_goes_first_and_then_the_longest_trial_that_fits) {
  Queue queue;
  const std::size_t slow = queue.add_lane(0, false), quick = queue.add_lane(0, false), theory = queue.add_lane(1, true);
  queue.add(slow, 0, 100);
  queue.add(slow, 1, 10);
  queue.add(quick, 2, 20);
  queue.add(quick, 3, 5);
  queue.add(theory, 4, 1e-3);
  BOOST_TEST(indices(queue.take(kInfinity, 1)) == Indices{4});
  BOOST_TEST(indices(queue.take(50, 1)) == Indices{2});
  BOOST_TEST(indices(queue.take(1, 1)) == Indices{3});  // none fits, so the shortest
  BOOST_TEST(indices(queue.take(kInfinity, 1)) == Indices{0});
  BOOST_TEST(indices(queue.take(kInfinity, 1)) == Indices{1});
  BOOST_TEST(queue.take(kInfinity, 1).empty());
  BOOST_TEST(queue.unfinished());
}

BOOST_AUTO_TEST_CASE(short_tasks_are_batched_by_their_measured_time) {
  Queue queue;
  const std::size_t lane = queue.add_lane(0, false);
  for (std::size_t index = 0; index < 100000; ++index) queue.add(lane, index, 1e-4);
  BOOST_TEST(queue.lanes().front().by_cost.size() == 1U);
  const std::vector<Ticket> probe = queue.take(kInfinity, 4);
  BOOST_REQUIRE_EQUAL(probe.size(), 1U);
  queue.finish(probe.front(), 3e-3);
  BOOST_TEST(queue.seconds_left() == 99999 * 3e-3, tt::tolerance(1e-9));
  BOOST_TEST(queue.take(kInfinity, 4).size() == 66U);  // 0.2 s of them
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_AUTO_TEST_SUITE(statistics)

BOOST_AUTO_TEST_CASE(a_sample_has_its_mean_standard_error_and_median) {
  std::vector<double> values{9, 1, 4, 2};
  const Description description = describe_sample(values);
  BOOST_TEST(description.mean == 4);
  BOOST_TEST(description.sem == std::sqrt(38.0 / 3 / 4), tt::tolerance(1e-15));
  BOOST_TEST(description.median == 3);
  values = {1, kInfinity, kInfinity, 2};
  BOOST_TEST(describe_sample(values).median == kInfinity);
  values = {1};
  BOOST_TEST(std::isnan(describe_sample(values).sem));
}

BOOST_AUTO_TEST_CASE(each_end_of_wilsons_interval_puts_the_observed_share_at_the_normal_quantile) {
  for (std::size_t successes = 1; successes < 8; ++successes) {
    const Interval interval = wilson_interval(successes, 8);
    const auto score = [&](double p) { return (static_cast<double>(successes) / 8 - p) / std::sqrt(p * (1 - p) / 8); };
    BOOST_TEST(std::erfc(score(interval.low) / std::sqrt(2)) == 0.05, tt::tolerance(1e-12));
    BOOST_TEST(std::erfc(-score(interval.high) / std::sqrt(2)) == 0.05, tt::tolerance(1e-12));
  }
  BOOST_TEST((wilson_interval(0, 8).low == 0 && wilson_interval(8, 8).high == 1));
}

BOOST_AUTO_TEST_CASE(the_interval_of_a_median_has_the_ranks_of_the_sign_test) {
  for (const auto& [count, rank] :
       {std::pair{1, 1}, {5, 1}, {6, 1}, {8, 1}, {9, 2}, {20, 6}, {100, 40}, {10000, 4902}}) {
    std::vector<double> ranks(count);
    std::iota(ranks.begin(), ranks.end(), 1);
    BOOST_TEST(median_interval(ranks).low == rank);
    BOOST_TEST(median_interval(ranks).high == count + 1 - rank);
  }
}

BOOST_AUTO_TEST_CASE(a_bisection_finds_any_threshold_within_five_percent_in_few_trials) {
  for (Index threshold = 1; threshold < 2600; ++threshold) {
    int trials = 0;
    const auto fewest = fewest_samples(128, 2560, [&](Index samples) { return ++trials, samples >= threshold; });
    BOOST_REQUIRE_EQUAL(fewest.has_value(), threshold <= 2560);
    if (threshold <= 128) BOOST_REQUIRE_EQUAL(*fewest, 128);
    if (threshold > 128 && fewest) BOOST_REQUIRE(*fewest >= threshold && 100 * *fewest <= 105 * threshold);
    BOOST_REQUIRE_LE(trials, 9);
  }
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_AUTO_TEST_SUITE(master_and_worker)

BOOST_AUTO_TEST_CASE(lines_of_one_rho_are_handed_out_together_and_each_point_once) {
  const Job job = small_job({"trials=[]", "model.pi={from=1,to=2,count=1100}"});
  Sweep sweep(job, {});
  std::vector<double> rhos;
  std::multiset<std::size_t> points;
  while (const auto batch = sweep.next()) {
    for (const Task& task : unpack<Batch>(*batch)) {
      rhos.push_back(job.model.number(task.cells.back().index, "rho"));
      for (const Cell& cell : task.cells) {
        if (cell.part == Part::theory) points.insert(cell.index);
      }
    }
  }
  BOOST_TEST(std::ranges::is_sorted(rhos));
  BOOST_TEST(points.size() == job.model.size());
  BOOST_TEST(std::set(points.begin(), points.end()).size() == job.model.size());
}

BOOST_AUTO_TEST_CASE(what_a_stopped_worker_leaves_undone_is_handed_out_again) {
  Sweep sweep(small_job(), {});
  const Worker worker(sweep.briefing());
  std::stop_source stopped;
  stopped.request_stop();
  for (int turn = 0; const auto batch = sweep.next(); ++turn) {
    sweep.take(*batch, worker.compute(*batch, turn % 2 == 0 ? stopped.get_token() : std::stop_token()));
  }
  const Progress progress = sweep.progress();
  BOOST_TEST(progress.total == 8U + 16U);
  BOOST_TEST(progress.done == progress.total);
  BOOST_TEST(progress.finished_tasks == 8U + 8U + 16U);  // lines, predictions and trials, each once
  BOOST_TEST((!progress.untried && progress.failed_tasks == 0 && progress.seconds_left == 0));
}

BOOST_AUTO_TEST_CASE(a_failed_batch_is_reported_and_the_rest_goes_on) {
  Sweep sweep(small_job(), {});
  const Worker worker(sweep.briefing());
  sweep.fail(*sweep.next(), "no luck");
  while (const auto batch = sweep.next()) sweep.take(*batch, worker.compute(*batch, {}));
  BOOST_TEST((sweep.progress().failed_tasks == 1 && sweep.progress().done == 23 && !sweep.progress().untried));
  BOOST_TEST(sweep.report().find("theory along pi at alpha = 0.5, rho = 0.1, delta = 0.1: no luck") !=
             std::string::npos);
}

BOOST_AUTO_TEST_CASE(work_that_cannot_fit_in_memory_is_refused) {
  BOOST_CHECK_THROW(Sweep(small_job({"model.pi={from=1,to=2,count=100000}"}), {.memory = 1e7}), InputError);
  // Y alone, in double precision, has 128 MB at alpha = 1.
  const Sweep sweep(small_job({"trials.atoms=4000", "trials.count=500"}), {});
  BOOST_CHECK_THROW(sweep.require_memory(1e8, 1), InputError);
  BOOST_CHECK_NO_THROW(sweep.require_memory(1e10, 1));
  BOOST_CHECK_THROW(sweep.require_memory(1e10, 100), InputError);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
}  // namespace spinodal::sweep
