// The thresholds of recovery, the lists of jumps, and paths on which several keys move.

#include <boost/test/unit_test.hpp>
#include <cmath>

#include "theory/control.hpp"
#include "theory/expect.hpp"
#include "theory/line.hpp"

using namespace spinodal;

namespace {

/// Where the error of X jumps between two values, from single predictions: each steep step of a grid is halved.
std::vector<double> jumps_on_a_grid(const Models& at, Errors Prediction::*errors, double from, double to) {
  constexpr int kSteps = 150;
  const auto height = [&](double value) { return std::log((predict(at(value)).*errors).x + 1e-3 * at(value).rho); };
  std::vector<double> jumps;
  for (int i = 0; i < kSteps; ++i) {
    double low = from * std::pow(to / from, static_cast<double>(i) / kSteps);
    double high = low * std::pow(to / from, 1.0 / kSteps);
    double first = height(low);
    double last = height(high);
    while (std::abs(first - last) > 0.02 && high > low * (1 + 1e-9)) {
      const double middle = std::sqrt(low * high);
      const double there = height(middle);
      const bool in_first_half = std::abs(first - there) > std::abs(there - last);
      (in_first_half ? high : low) = middle;
      (in_first_half ? last : first) = there;
    }
    if (std::abs(first - last) > 0.02) jumps.push_back(low);
  }
  return jumps;
}

Models along(const Parameters& parameters, const std::string& key) {
  return [=](double value) { return with(parameters, {{key, value}}); };
}

}  // namespace

BOOST_AUTO_TEST_SUITE(recovery)

// With a known F and a dense Gaussian X, the error E solves alpha = (delta + E) (1/E - 1).
BOOST_AUTO_TEST_CASE(without_a_jump_it_is_where_the_closed_form_meets_the_rule) {
  const Parameters p = model("alpha=3 rho=1 delta=0.02 eta=0");
  for (const double below : {0.01, 0.3}) {
    const Thresholds in_alpha = solve_line(p, "alpha", {}, {.below = below}).thresholds;
    const Thresholds in_delta = solve_line(p, "delta", {}, {.below = below}).thresholds;
    const double alpha = (0.02 + below) * (1 / below - 1);
    const double delta = 3 / (1 / below - 1) - below;
    expect_close({in_alpha.amp_recovery, in_alpha.it_recovery, in_delta.amp_recovery, in_delta.it_recovery},
                 {alpha, alpha, delta, delta}, 1e-9);
    BOOST_TEST((in_alpha.amp_jumps.empty() && in_delta.it_jumps.empty()));
  }
}

BOOST_AUTO_TEST_CASE(it_may_come_long_after_the_last_jump) {
  const Parameters p = model("alpha=1 rho=0.15 delta=1e-4");
  const Thresholds found = thresholds(p);
  expect_digits(found.amp, 1.024, 1e-3);
  expect_digits(found.amp_recovery, 1.334, 1e-3);
  expect_close(evolve(with(p, {{"pi", found.amp_recovery}}), 1e-6, 1'000'000, 1e-14).back().f, 0.01, 1e-7);
}

BOOST_AUTO_TEST_CASE(it_is_the_jump_itself_where_that_leads_to_success) {
  const Thresholds found = thresholds(model("alpha=0.5 rho=0.2 delta=0"));
  BOOST_TEST(found.amp_recovery == found.amp);
  expect_close(found.it_recovery, 0.5 / (0.5 - 0.2), 1e-12);
  const Thresholds in_rho = thresholds(model("alpha=0.5 pi=4 delta=0"), "rho");
  BOOST_TEST(in_rho.amp_recovery == in_rho.amp);
  expect_close(in_rho.it_recovery, 0.5 - 0.5 / 4, 1e-9);
}

BOOST_AUTO_TEST_CASE(never_and_always_lie_beyond_the_ends) {
  BOOST_TEST(thresholds(model("alpha=0.5 rho=0.9 delta=0.1 eta=1")).it_recovery == kInfinity);
  BOOST_TEST(thresholds(model("alpha=4 rho=0.1 delta=1e-6 eta=1e-6")).amp_recovery == 0);
  BOOST_TEST(thresholds(model("alpha=0.5 rho=0.2 pi=0.5"), "delta").amp_recovery == 0);
}

BOOST_AUTO_TEST_CASE(on_random_models_success_begins_there_and_not_before) {
  Dice dice("recovery");
  int finite = 0;
  for (int i = 0; i < rounds(30); ++i) {
    const Parameters p = random_model(dice);
    const std::string key = control_key(p);
    const Thresholds found = thresholds(p, key);
    const SuccessTest succeeds({}, p);
    BOOST_TEST_INFO_SCOPE(describe(p));
    for (const auto& [threshold, errors] :
         {std::pair(found.amp_recovery, &Prediction::amp), std::pair(found.it_recovery, &Prediction::mmse)}) {
      std::vector<double> values{1e-3, 0.1, 0.5, 1.1, 3, 10, 1e3, 1e6};
      if (threshold > 0 && threshold < kInfinity) {
        values.insert(values.end(), {threshold * (1 - 1e-5), threshold * (1 + 1e-5)});
        ++finite;
      }
      const Line line = solve_line(p, key, values);
      for (std::size_t k = 0; k < values.size(); ++k) {
        BOOST_TEST(succeeds(line.points[k].*errors) == (values[k] > threshold), threshold << ", at " << values[k]);
      }
    }
  }
  BOOST_TEST(finite > rounds(20));
}

BOOST_AUTO_TEST_CASE(the_lists_have_every_jump_that_a_fine_grid_shows) {
  struct Case {
    const char* keys;
    const char* along;
    double from;
    double to;
  };
  std::size_t most = 0;
  for (const Case& one :
       {Case{"alpha=0.5 rho=0.2 delta=1e-4", "pi", 0.5, 50}, Case{"alpha=0.5 rho=0.05 delta=1e-5", "pi", 0.5, 50},
        Case{"alpha=1 rho=0.15 delta=0", "pi", 0.5, 50}, Case{"alpha=0.5 pi=3 delta=1e-4", "rho", 1e-3, 0.99},
        Case{"alpha=0.5 pi=3 delta=0", "rho", 1e-3, 0.99}, Case{"rho=0.2 pi=3 delta=0", "alpha", 0.1, 10}}) {
    BOOST_TEST_INFO_SCOPE(one.keys << " --along " << one.along);
    const Parameters p = model(one.keys);
    Thresholds found = thresholds(p, one.along);
    for (const auto& [list, errors] :
         {std::pair(&found.amp_jumps, &Prediction::amp), std::pair(&found.it_jumps, &Prediction::mmse)}) {
      std::erase_if(*list, [&](double value) { return value < one.from || value > one.to; });
      expect_close(*list, jumps_on_a_grid(along(p, one.along), errors, one.from, one.to), 1e-7);
      most = std::max(most, list->size());
    }
  }
  BOOST_TEST(most >= 2U);
}

// On pi = 2 alpha, the counting bound pi = alpha / (alpha - rho) is at alpha = rho + 1/2.
BOOST_AUTO_TEST_CASE(a_tied_path_follows_the_keys_that_move_with_it) {
  const Parameters p = model("rho=0.2 delta=0");
  const Models models = [&](double alpha) { return validated(with(p, {{"alpha", alpha}, {"pi", 2 * alpha}})); };
  const Thresholds found = solve_path(tied_path(models, "alpha", 1));
  expect_close({found.counting, found.it, found.it_recovery}, {0.7, 0.7, 0.7}, 1e-9);
  expect_close(thresholds(models(found.amp)).amp, 2 * found.amp, 1e-9);
}

// On pi = 2 / alpha the bound holds between the roots of alpha^2 - 2 alpha + 2 rho.
BOOST_AUTO_TEST_CASE(a_bound_that_is_passed_and_lost_again_is_where_it_is_passed) {
  const Parameters p = model("rho=0.2 delta=0");
  const Models models = [&](double alpha) { return validated(with(p, {{"alpha", alpha}, {"pi", 2 / alpha}})); };
  expect_close(solve_path(tied_path(models, "alpha", 1)).counting, 1 - std::sqrt(0.6), 1e-9);
}

BOOST_AUTO_TEST_CASE(a_path_tied_to_pi_reaches_as_far_as_the_curve) {
  const Parameters p = model("alpha=0.3 rho=0.9 delta=1e-3");
  const Success strict{.below = 1e-4};
  const double expected = solve_line(p, "pi", {}, strict).thresholds.amp_recovery;
  BOOST_TEST(expected > 2e4);
  expect_close(solve_path(tied_path(along(p, "pi"), "pi", 1), strict).amp_recovery, expected, 1e-8);
}

// With rho = alpha - 1, models exist only for alpha in (1, 2], and counting at pi = 1.99 needs alpha under that.
BOOST_AUTO_TEST_CASE(a_tied_path_goes_as_far_as_there_is_a_model) {
  const Parameters p = model("pi=1.99 delta=0");
  const Models models = [&](double alpha) { return validated(with(p, {{"alpha", alpha}, {"rho", alpha - 1}})); };
  expect_close(solve_path(tied_path(models, "alpha", 1.5)).counting, 1.99, 1e-9);
}

BOOST_AUTO_TEST_CASE(a_range_of_any_number_gives_the_thresholds_of_the_key_behind_it) {
  const Parameters p = model("alpha=0.5 rho=0.2 pi=4");
  const Thresholds plain = thresholds(p, "delta");
  const auto check = [&](const std::function<double(double)>& delta_of, double from, double to, bool up_is_easier) {
    const Path path = range_path(
        [&](double value) {
          return validated(with(p, {{"delta", delta_of(value)}}));
        },
        from, to, up_is_easier);
    const Thresholds found = solve_path(path);
    expect_close({delta_of(found.amp), delta_of(found.it), delta_of(found.amp_recovery)},
                 {plain.amp, plain.it, plain.amp_recovery}, 1e-8);
  };
  check([](double snr) { return 0.2 / snr; }, 1, 1e6, true);
  check([](double sigma) { return sigma * sigma; }, 0, 1, false);
  check([](double decibels) { return std::pow(10, -decibels / 10); }, -10, 70, true);
}

BOOST_AUTO_TEST_SUITE_END()
