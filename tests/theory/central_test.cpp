// Gaussian F, Gauss-Bernoulli X and Gaussian noise. The tabulated values come from a separate solver in Python.

#include <boost/test/unit_test.hpp>
#include <cmath>

#include "theory/critical.hpp"
#include "theory/expect.hpp"
#include "theory/line.hpp"
#include "theory/reference.hpp"

using namespace spinodal;

namespace {

constexpr double kAccuracy = 1e-8;

/// The AMP-MSE, the MMSE and the informed error.
std::array<reference::Point, 3> three_points(const reference::Solver& solver, double pi) {
  const std::vector<reference::Point> points = solver.stable_points(pi);
  return {points.front(), std::ranges::max(points, {}, &reference::Point::free_entropy), points.back()};
}

void check_point(const reference::Solver& solver, double pi, const Prediction& found) {
  BOOST_TEST_CONTEXT("pi=" << to_text(pi)) {
    const auto expected = three_points(solver, pi);
    const std::array errors{found.amp, found.mmse, found.informed};
    for (std::size_t i = 0; i < 3; ++i) {
      expect_close(errors[i].x, static_cast<double>(expected[i].x), kAccuracy);
      expect_close(errors[i].f, static_cast<double>(expected[i].f), kAccuracy);
      expect_close(errors[i].z, static_cast<double>(expected[i].z), kAccuracy);
    }
    BOOST_TEST((found.phase == Phase::hard) == (expected[0].branch != expected[1].branch));
    if (expected[0].branch == expected[2].branch || expected[2].branch == reference::kExact) {
      BOOST_TEST(found.free_entropy_gap == (expected[0].branch == expected[2].branch ? 0 : kInfinity));
    } else {
      // The gap passes through 0, so its error is measured against the terms that it is the difference of.
      const auto gap = expected[2].free_entropy - expected[0].free_entropy;
      BOOST_TEST(std::abs(found.free_entropy_gap - gap) <= 1e-11 * std::abs(expected[2].free_entropy));
    }
  }
}

/// Each error must be on the best branch just above its threshold, and off it just below.
void check_thresholds(const Parameters& p, const reference::Solver& solver, const Thresholds& found) {
  const auto lowest = three_points(solver, 1e-9);
  const auto highest = three_points(solver, 1e9);
  const int best = p.delta == 0 ? reference::kExact : highest[2].branch;
  const std::array values{found.amp, found.it, found.informed};
  for (std::size_t i = 0; i < 3; ++i) {
    BOOST_TEST_CONTEXT("threshold " << i << " is " << to_text(values[i])) {
      if (lowest[0].branch == best) {
        BOOST_TEST(std::isnan(values[i]));
      } else if (lowest[i].branch == best || highest[i].branch != best) {
        BOOST_TEST(values[i] == (lowest[i].branch == best ? 0 : kInfinity));
      } else {
        BOOST_REQUIRE(values[i] > 0 && std::isfinite(values[i]));
        BOOST_TEST(three_points(solver, values[i] * (1 + kAccuracy))[i].branch == best);
        BOOST_TEST(three_points(solver, values[i] * (1 - kAccuracy))[i].branch != best);
      }
    }
  }
  // Without noise a last peak can rise above the counting bound by less than a double resolves.
  const auto resolved = [&](std::vector<double> turns) {
    std::erase_if(turns, [&](double turn) { return p.delta == 0 && std::abs(turn / found.counting - 1) < 1e-11; });
    return turns;
  };
  expect_close(resolved(found.spinodals), resolved(solver.spinodals()), kAccuracy);
}

/// The thresholds, the given values of pi, and the points 1e-6 to each side of every threshold and turning point.
void check_line(const Parameters& p, std::vector<double> values) {
  BOOST_TEST_CONTEXT(describe(p)) {
    const reference::Solver solver(p);
    const Thresholds found = thresholds(p);
    check_thresholds(p, solver, found);
    std::vector<double> edges = found.spinodals;
    edges.insert(edges.end(), {found.it, found.detect});
    for (const double edge : edges) {
      if (edge > 1e-3 && edge < 1e4) values.insert(values.end(), {edge * (1 - 1e-6), edge * (1 + 1e-6)});
    }
    const Line line = solve_line(p, "pi", values);
    for (std::size_t i = 0; i < values.size(); ++i) check_point(solver, values[i], line.points[i]);
  }
}

constexpr std::array kDensities{0.001, 0.01, 0.05, 0.2, 0.5, 0.9, 1.0};

}  // namespace

BOOST_AUTO_TEST_SUITE(central)

BOOST_AUTO_TEST_CASE(thresholds_match_the_reference_table) {
  const double inf = kInfinity;
  const std::vector<std::array<double, 7>> table{{0.5, 0.2, 0, inf, 3.841957986, 5. / 3, 5. / 3},
                                                 {0.5, 0.1, 0, inf, 2.038768649, 1.25, 1.25},
                                                 {0.5, 0.3, 0, inf, 28.05493012, 2.5, 2.5},
                                                 {0.5, 0.32, 0, inf, inf, 25. / 9, 25. / 9},
                                                 {0.5, 0.2, 0, 0.01, 1.809973634, 5. / 3, 5. / 3},
                                                 {0.5, 0.2, 1e-8, inf, 3.841960842, 2.104417832, 1.717857341},
                                                 {0.5, 0.2, 1e-4, inf, 3.871070303, 3.116108749, 2.627518064},
                                                 {0.5, 0.2, 1e-3, inf, 4.213041532, 4.198431897, 4.183587796},
                                                 {0.5, 0.2, 1e-2, inf, kNaN, kNaN, kNaN},
                                                 {0.5, 0.2, 1e-4, 1, 3.619653378, 2.992593352, 2.618033134},
                                                 {0.5, 0.35, 1e-6, inf, inf, 11.21445805, 4.661624515},
                                                 {0.5, 0.1, 1e-4, inf, 2.042903840, 1.595206728, 1.541414486},
                                                 {1, 0.2, 1e-4, inf, 1.469178175, 1.451401811, 1.436523710}};
  for (const auto& row : table) {
    const Parameters p{.alpha = row[0], .rho = row[1], .delta = row[2], .eta = row[3]};
    BOOST_TEST_CONTEXT(describe(p)) {
      const Thresholds found = thresholds(p);
      expect_close(found.amp, row[4], 1e-9);
      expect_close(found.it, row[5], 1e-9);
      expect_close(found.informed, row[6], 1e-9);
    }
  }
}

BOOST_AUTO_TEST_CASE(errors_match_the_reference_table) {
  const Prediction hard = predict(model("alpha=0.5 rho=0.2 delta=1e-4 pi=3.5"));
  expect_errors(hard.amp, 0.07487239054, 0.1825759587, 1e-9);
  expect_errors(hard.mmse, 2.405163930e-4, 6.812026752e-4, 1e-9);
  expect_errors(predict(model("alpha=0.5 rho=0.2 delta=1e-4 pi=4")).amp, 1.975497639e-4, 4.960783104e-4, 1e-9);
  expect_errors(predict(model("alpha=0.5 rho=0.2 delta=1e-2 pi=4 eta=0.01")).amp, 0.02889589875, 0.008477197469, 1e-9);
  expect_errors(predict(model("alpha=4 pi=4 delta=1e-2 observed=0.7")).amp, 0.01231056, 0.01231056, 5e-7);
  expect_close(predict(model("alpha=0.5 rho=0.2 pi=8 delta=1e-2")).mmse.z, 0.00845, 6e-4);
  expect_close(predict(model("alpha=2 pi=4 delta=0.2")).mmse.z, 0.1307, 4e-4);
}

BOOST_AUTO_TEST_CASE(the_corners_of_the_stated_range_match_a_second_solver) {
  for (const double rho : {0.001, 1.0}) {
    for (const double alpha : {0.01, 1000.0}) {
      for (const double delta : {0.0, 1e-12, 10.0}) {
        for (const double eta : {0.01, kInfinity}) {
          check_line({.alpha = alpha, .rho = rho, .delta = delta, .eta = eta}, {0.01, 1000});
        }
      }
    }
  }
}

BOOST_AUTO_TEST_CASE(random_lines_match_a_second_solver) {
  Dice dice("central lines");
  for (int i = 0; i < rounds(250); ++i) {
    Parameters p{.rho = dice.pick(kDensities)};
    // Half of the lines have the few rows and the weak noise at which errors jump.
    const bool jumpy = dice.chance(0.5);
    p.alpha = jumpy ? std::max(0.01, dice.between(p.rho, 20 * p.rho)) : dice.between(0.01, 1000);
    p.delta = dice.chance(0.15) ? 0 : dice.between(1e-12, jumpy ? 0.1 * p.rho : 10);
    if (dice.chance(0.4)) p.eta = dice.between(1e-6, 1e4);
    if (dice.chance(0.25)) p.observed = dice.between(0.1, 1);
    check_line(p, {dice.between(0.01, 1000), dice.between(1, 10)});
  }
}

BOOST_AUTO_TEST_CASE(lines_with_four_turning_points_match_a_second_solver) {
  Dice dice("four turns");
  int found = 0;
  for (int i = 0; i < 20000 && found < rounds(12); ++i) {
    Parameters p{.rho = dice.pick(std::array{0.001, 0.01, 0.05})};
    p.alpha = std::max(0.01, dice.between(p.rho, 100 * p.rho));
    p.delta = dice.between(1e-12, p.rho);
    if (i % 2 == 0) p.eta = dice.between(1, 1e4);
    if (thresholds(p).spinodals.size() < 4) continue;
    ++found;
    check_line(p, {});
  }
  BOOST_TEST(found >= 12);
}

BOOST_AUTO_TEST_CASE(the_bounds_have_their_closed_forms) {
  const Thresholds found = thresholds(model("alpha=2 rho=0.3 delta=0.2 observed=0.6"));
  expect_close(found.detect, 0.5 * 0.5 / (2 * 0.6 * 0.6 * 0.3 * 0.3), 1e-14);
  expect_close(found.counting, 2 / (2 * 0.6 - 0.3), 1e-14);
  expect_close(thresholds(model("alpha=0.5 rho=0.3 delta=0 observed=0.6")).counting, kInfinity, 0);
  expect_close(thresholds(model("alpha=0.5 rho=0.2 delta=0.1 eta=1")).detect, kNaN, 0);
}

BOOST_AUTO_TEST_CASE(amp_fails_at_any_pi_where_it_would_fail_with_the_matrix_known) {
  BOOST_TEST(std::isfinite(thresholds(model("alpha=0.5 rho=0.3172275 delta=0")).amp));
  expect_close(thresholds(model("alpha=0.5 rho=0.3172285 delta=0")).amp, kInfinity, 0);
  expect_digits(thresholds(model("alpha=0.5 eta=0 delta=0"), "rho").amp, 0.317228, 1e-6);
}

BOOST_AUTO_TEST_CASE(each_phase_is_named) {
  const auto phase = [](const std::string& words) { return predict(model("alpha=0.5 rho=0.2 " + words)).phase; };
  BOOST_TEST((phase("delta=1e-4 pi=2") == Phase::undetectable));
  BOOST_TEST((phase("delta=1e-4 pi=3") == Phase::partial));
  BOOST_TEST((phase("delta=1e-4 pi=3.5") == Phase::hard));
  BOOST_TEST((phase("delta=1e-4 pi=4") == Phase::recovered));
  BOOST_TEST((phase("delta=0 pi=1.8") == Phase::hard));
}

BOOST_AUTO_TEST_CASE(the_second_solver_sees_the_jump_end_at_the_critical_point) {
  for (const char* words : {"alpha=0.5 rho=0.2", "alpha=1 rho=0.2 eta=1", "alpha=0.5 rho=0.05 observed=0.7",
                            "alpha=1000 rho=0.001", "alpha=0.01 rho=0.001 eta=0.1"}) {
    BOOST_TEST_CONTEXT(words) {
      Parameters p = model(words);
      const CriticalPoint critical = critical_point(p);
      BOOST_REQUIRE(std::isfinite(critical.delta));
      p.delta = critical.delta * (1 + 1e-6);
      BOOST_TEST(reference::Solver(p).spinodals().empty());
      // The second solver needs the two turning points a step of its grid apart.
      std::vector<double> middles;
      for (const double below : {2e-3, 4e-3}) {
        p.delta = critical.delta * (1 - below);
        const std::vector<double> turns = reference::Solver(p).spinodals();
        BOOST_REQUIRE(turns.size() == 2U);
        middles.push_back((turns[0] + turns[1]) / 2);
      }
      expect_close(critical.pi, 2 * middles[0] - middles[1], 1e-4);
    }
  }
  expect_close(critical_point(model("alpha=4 rho=1")).delta, kNaN, 0);
}

BOOST_AUTO_TEST_CASE(a_point_does_not_depend_on_the_rest_of_its_line) {
  const Parameters p = model("alpha=0.5 rho=0.2 delta=1e-4 pi=3.5");
  const Prediction alone = predict(p);
  const Prediction along_pi = solve_line(p, "pi", std::vector{1.0, 3.5, 9.0}).points[1];
  const Prediction along_rho = solve_line(p, "rho", std::vector{0.2, 0.3}).points[0];
  for (const Prediction& other : {along_pi, along_rho}) {
    BOOST_TEST(other.amp.x == alone.amp.x);
    BOOST_TEST(other.mmse.f == alone.mmse.f);
    BOOST_TEST(other.free_entropy_gap == alone.free_entropy_gap);
  }
}

BOOST_AUTO_TEST_CASE(what_is_known_without_data_is_no_success) {
  const auto phase = [](const std::string& words, const Success& rule = {}) {
    return predict(model(words), rule).phase;
  };
  BOOST_TEST((phase("eta=0 alpha=0.001 delta=1000 x_mean=10") == Phase::partial));
  BOOST_TEST((phase("alpha=1.5 pi=1.5 delta=0.1 x_mean=100") == Phase::partial));
  BOOST_TEST((phase("eta=1e-3 alpha=1 pi=1 delta=1000", {Metric::mse_f}) == Phase::partial));
  // With X dense and F known, E (delta + E + alpha) = delta + E, so that E is 0.01 at delta = 0.01 (alpha / 0.99 - 1).
  BOOST_TEST((phase("eta=0 alpha=1.98 delta=0.0099 x_mean=10") == Phase::recovered));
  BOOST_TEST((phase("eta=0 alpha=1.98 delta=0.0101 x_mean=10") == Phase::partial));
  BOOST_TEST((phase("eta=0 alpha=1 delta=1", {Metric::mse_f}) == Phase::recovered));
}

BOOST_AUTO_TEST_CASE(what_cannot_be_computed_is_nan_with_a_reason) {
  const Line line = solve_line(model("alpha=2.5 rho=0.1 delta=0 f_prior=binary f_rho=0.01 activation=abs outliers=rows "
                                     "outlier_share=0.4 outlier_delta=1e-100"),
                               "pi", std::vector{4.0});
  BOOST_TEST(line.points[0].failure.find("lost the curve") != std::string::npos);
  BOOST_TEST(std::isnan(line.points[0].amp.x));
  BOOST_TEST((line.points[0].phase == Phase::unknown));
}

BOOST_AUTO_TEST_SUITE_END()
