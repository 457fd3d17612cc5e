// Every prior and channel. The tabulated values come from a separate solver in Python.

#include <boost/test/unit_test.hpp>
#include <cmath>
#include <numeric>
#include <tuple>

#include "model/model.hpp"
#include "numerics/gaussian.hpp"
#include "numerics/quadrature.hpp"
#include "numerics/vectors.hpp"
#include "theory/continuation.hpp"
#include "theory/control.hpp"
#include "theory/expect.hpp"
#include "theory/line.hpp"
#include "theory/two_classes.hpp"

using namespace spinodal;

namespace {

/// Whether plain iteration gets to the expected errors. It slows without bound near a threshold, so a run that has not
/// settled need only be on its way. Returns whether it settled.
bool check_iteration(const Parameters& p, bool blind, const Errors& expected) {
  constexpr std::int64_t kSteps = 4000;
  constexpr double kTiny = 1e-25;  // an error on its way to 0 never settles
  const std::vector<Errors> trace = evolve(p, blind ? 1e-7 : 1 - 1e-13, kSteps, 1e-14);
  const Errors& last = trace.back();
  const bool settled = std::ssize(trace) <= kSteps || last.x < kTiny;
  BOOST_TEST_CONTEXT((blind ? "blind" : "informed") << ", " << trace.size() << " steps") {
    for (const auto member : {&Errors::x, &Errors::f, &Errors::z}) {
      const double miss = last.*member - expected.*member;
      const double allowed = 1e-8 * expected.*member + kTiny;
      if (settled) {
        BOOST_TEST(std::abs(miss) <= allowed, to_text(last.*member) << " is not " << to_text(expected.*member));
      } else if (blind || expected.x > 0) {
        BOOST_TEST((blind ? -miss : miss) <= allowed, to_text(last.*member) << " passed " << to_text(expected.*member));
      }
    }
  }
  return settled;
}

Mixture random_mixture(Dice& dice, bool centred) {
  Mixture mixture;
  const bool shifted = dice.chance(0.5);
  for (int k = dice.pick(std::array{2, 2, 3, 5}); k > 0; --k) {
    mixture.weights.push_back(dice.between(0.01, 1));
    mixture.means.push_back(shifted ? dice.between(1, 5) - 2.5 : 0);
    mixture.variances.push_back((shifted || k > 1) && dice.chance(0.4) ? 0 : dice.between(1e-4, 10));
  }
  rescale(1 / std::reduce(mixture.weights.begin(), mixture.weights.end()), mixture.weights);
  const double mean = dot(mixture.weights, mixture.means);
  for (double& each : mixture.means) each -= centred ? mean : 0;
  return mixture;
}

ActivationParameters random_activation(Dice& dice, double unit) {
  if (dice.chance(0.2))
    return {.kind = "logistic", .gain = dice.between(0.3, 100) / unit, .bias = dice.between(1, 5) - 2};
  if (dice.chance(0.2))
    return {.kind = "poisson", .gain = dice.between(0.1, 2) / unit, .bias = dice.between(1, 12) - 3};
  const double edge = unit * dice.between(0.05, 3);
  if (dice.chance(0.25)) return {.edges = {-edge, edge}, .values = {1, 0, 1}};
  ActivationParameters steps{.edges = {dice.chance(0.7) ? -edge : edge}, .values = {0, 1}};
  for (int k = dice.pick(std::array{0, 1, 2, 6}); k > 0; --k) {
    steps.edges.push_back(steps.edges.back() + unit * dice.between(0.01, 2));
    steps.values.push_back(dice.pick(std::array{0.0, 1.0, 2.0 + k}));
  }
  return steps;
}

/// A random model with a prior or an activation that a user has defined.
Parameters random_own_model(Dice& dice) {
  Parameters p = random_model(dice);
  const bool own_activation = dice.chance(0.6);
  if (!own_activation || dice.chance(0.3)) {
    p.x_mean = 0;
    p.priors[p.x_prior = "x"] = random_mixture(dice, dice.chance(0.3));
  }
  if (dice.chance(0.25)) p.priors[p.f_prior = "f"] = random_mixture(dice, true);
  if (!own_activation) return validated(p);
  const double noise = std::max(p.delta, p.outlier_share > 0 ? p.outlier_delta : 0);
  p.activations["g"] = random_activation(dice, std::sqrt(std::max(second_moments(p).z + noise, 1e-4)));
  p.activation = "g";
  return validated(p);
}

/// Calls check(equations, state) at each fixed point that has an error, and at which the data tell something.
template <class Check>
void for_each_state(const Parameters& p, const Check& check) {
  const Equations equations(p);
  const double control = control_value(p);
  for (const Branch& branch : make_diagram(p).branches) {
    if (branch.kind != Branch::Kind::plain || !branch.covers(control)) continue;
    const double t = branch.locate(control);
    const auto* followed = dynamic_cast<const ArcCurve*>(branch.curve.get());
    const State state = followed != nullptr
                            ? TwoClasses(std::make_shared<const Problem>(p)).state(snrs_of(followed->point(t)))
                            : dynamic_cast<const StateCurve&>(*branch.curve).state(t, control);
    if (state.x.risk.error > 1e-30) check(equations, state);
  }
}

}  // namespace

BOOST_AUTO_TEST_SUITE(models)

BOOST_AUTO_TEST_CASE(errors_match_the_reference_table) {
  const auto check = [](const std::string& words, double x, double x_digit, double f, double f_digit) {
    BOOST_TEST_CONTEXT(words) {
      const Errors found = predict(model(words)).amp;
      expect_digits(found.x, x, x_digit);
      expect_digits(found.f, f, f_digit);
    }
  };
  check("rho=0.1 activation=sign alpha=2 pi=8 delta=1e-2", 0.008857704, 1e-9, 0.09766429, 1e-8);
  check("x_prior=binary rho=0.2 alpha=1 pi=4 delta=0.05", 0.1169134, 1e-7, 0.3732533, 1e-7);
  check("rho=0.2 f_prior=binary alpha=1 pi=3 delta=0.05", 0.03045467, 1e-8, 0.02118228, 1e-8);
  check("observed=0.7 alpha=4 pi=4 delta=1e-2", 0.01231056, 1e-8, 0.01231056, 1e-8);
  check("outlier_share=0.1 alpha=4 pi=4 delta=1e-2", 0.008102235, 1e-9, 0.008102235, 1e-9);
  check("outliers=rows outlier_share=0.5 alpha=4 pi=4 delta=0.1", 0.1152520, 1e-7, 0.1755548, 1e-7);
}

BOOST_AUTO_TEST_CASE(thresholds_of_a_known_matrix_match_the_reference_values) {
  const auto along_alpha = [](const std::string& words) {
    return thresholds(model("eta=0 delta=0 " + words), "alpha");
  };
  expect_digits(along_alpha("rho=0.1").amp, 0.2075591, 1e-7);
  expect_digits(along_alpha("rho=0.2").amp, 0.3554108, 1e-7);
  expect_digits(along_alpha("rho=0.4").amp, 0.5892460, 1e-7);
  expect_close(along_alpha("rho=0.4").it, 0.4, 1e-14);
  expect_digits(along_alpha("rho=0.2 activation=relu").amp, 0.58957, 1e-5);
  expect_close(along_alpha("rho=0.2 activation=relu").counting, 0.4, 1e-14);

  const Thresholds perceptron = along_alpha("x_prior=binary activation=sign");
  expect_digits(perceptron.amp, 1.49263, 1e-5);
  expect_digits(perceptron.it, 1.24468, 1e-5);

  const Thresholds phase_retrieval = along_alpha("activation=abs");
  expect_close(phase_retrieval.detect, 0.5, 1e-9);
  expect_close(phase_retrieval.it, 1, 1e-14);
  expect_digits(phase_retrieval.amp, 1.1285, 1e-4);
}

// The mean adds one number to each row of Y, which the student can measure and subtract.
BOOST_AUTO_TEST_CASE(the_mean_of_a_dense_x_changes_nothing_under_a_linear_activation) {
  for (const std::string words : {"eta=0.1", "eta=0", "f_rho=0.2", "f_prior=binary outlier_share=0.1",
                                  "eta=1 observed=0.7 outliers=rows outlier_share=0.3"}) {
    const Parameters centred = model("alpha=2 delta=0.1 " + words);
    const Line expected = solve_line(centred, "pi", std::vector{0.3, 4.0});
    for (const double mean : {-2.0, 100.0}) {
      BOOST_TEST_CONTEXT(words << " x_mean=" << mean) {
        const Line found = solve_line(with(centred, {{"x_mean", mean}}), "pi", std::vector{0.3, 4.0});
        expect_close(found.thresholds.detect, expected.thresholds.detect, 1e-9);
        expect_close(found.thresholds.it, expected.thresholds.it, 1e-9);
        for (std::size_t i = 0; i < 2; ++i) {
          expect_errors(found.points[i].mmse, expected.points[i].mmse.x, expected.points[i].mmse.f, 1e-9);
          expect_close(found.points[i].mmse.z, expected.points[i].mmse.z, 1e-9);
        }
      }
    }
  }
}

BOOST_AUTO_TEST_CASE(detection_depends_on_the_variance_of_x) {
  const double variance = 0.3 - 0.3 * 0.3 / 2;
  expect_close(thresholds(model("alpha=2 rho=0.3 x_prior=exponential delta=0.5")).detect,
               std::pow((0.5 + variance) / variance, 2) / 2, 1e-13);
}

// Adaptive quadrature over omega and y, of what AMP uses for each entry.
BOOST_AUTO_TEST_CASE(abs_with_outliers_matches_the_plain_double_integral) {
  for (const auto& at : {std::array{1e-4, 0.1, 3.0}, {0.3, 0.9, 100.0}, {0.99, 0.001, 0.5}, {0.99999, 0.2, 1e-3}}) {
    const double q = at[0], v = 1 - q, share = at[1], loud = at[2];
    const Channel channel(Activation("abs"), {{1 - share, 0}, {share, loud}}, 1);
    const auto panels = [&](double centre, double unit, double end) {
      return Panels(0, end).around(centre, std::sqrt(v) / unit).around(centre, std::sqrt(v + loud) / unit);
    };
    const Integrands expected = panels(0, std::sqrt(q), 9).integrate([&](double w) {
      const double omega = std::sqrt(q) * w;
      return panels(omega, 1, omega + 9 * std::sqrt(v + loud)).integrate([&](double y) -> Integrands {
        const Response r = channel.respond(y, omega, v);
        const double weight = 2 * std::exp(r.log_z + log_normal(w, 1));
        return {weight * r.g * r.g, weight * r.variance, weight * r.log_z};
      });
    });
    const ChannelRisk found = channel.risk(q, v);
    expect_close({found.m_hat, found.z_error, found.psi}, {expected.begin(), expected.end()}, 1e-9);
  }
}

BOOST_AUTO_TEST_CASE(random_models_agree_with_plain_iteration) {
  Dice dice("iterated models");
  int settled = 0;
  const int count = rounds(300);
  for (int i = 0; i < count; ++i) {
    const Parameters p = random_model(dice);
    BOOST_TEST_CONTEXT(describe(p)) {
      const Prediction prediction = predict(p);
      BOOST_TEST(prediction.failure == "");
      if (!prediction.failure.empty()) continue;
      settled += check_iteration(p, true, prediction.amp) ? 1 : 0;
      settled += check_iteration(p, false, prediction.informed) ? 1 : 0;
    }
  }
  BOOST_TEST(settled > 0.9 * 2 * count);
}

BOOST_AUTO_TEST_CASE(random_models_of_users_agree_with_plain_iteration) {
  Dice dice("models of users");
  for (int i = 0; i < rounds(30); ++i) {
    const Parameters p = random_own_model(dice);
    BOOST_TEST_CONTEXT(describe(p)) {
      const Prediction prediction = predict(p);
      BOOST_TEST(prediction.failure == "");
      if (!prediction.failure.empty()) continue;
      check_iteration(p, true, prediction.amp);
      // The basin of an exact discrete X can be narrower than any start but the truth.
      if (prediction.informed.x > 1e-25) check_iteration(p, false, prediction.informed);
    }
  }
}

BOOST_AUTO_TEST_CASE(counts_over_many_decades_agree_with_plain_iteration) {
  const Parameters p = model("alpha=0.5 eta=0 delta=0 activation=g activations.g.kind=poisson activations.g.gain=2");
  BOOST_TEST(check_iteration(p, true, predict(p).amp));
}

BOOST_AUTO_TEST_CASE(models_at_the_ends_of_their_ranges_agree_with_plain_iteration) {
  Dice dice("ends of the ranges");
  for (int i = 0; i < rounds(100); ++i) {
    Parameters p = random_model(dice);
    p.outliers = p.activation == "linear" ? p.outliers : "rows";
    for (const Key& key : model_keys()) {
      if (key.kind != Key::Kind::number || (key.name == "x_mean" && p.x_prior != "gaussian")) continue;
      if (dice.chance(0.25)) set(p, key.name, dice.chance(0.5) ? key.range.low : key.range.high);
    }
    // A stated limit of the theory.
    if (p.activation == "abs" && p.f_rho < 0.1 && std::max(p.delta, p.outlier_delta) < 1e-30) continue;
    BOOST_TEST_CONTEXT(describe(p)) {
      const Prediction prediction = predict(p);
      BOOST_TEST(prediction.failure == "");
      // The basin of an exact binary X can be narrower than any start but the truth.
      if (prediction.informed.x > 1e-25) check_iteration(p, false, prediction.informed);
    }
  }
}

BOOST_AUTO_TEST_CASE(awkward_models_agree_with_plain_iteration) {
  for (const char* words :
       {// Three curves leave s_X = 0, and two of them join.
        "alpha=2.726 rho=0.7 delta=1.5e-4 eta=6.3 x_prior=laplace f_rho=0.1 activation=abs outliers=rows "
        "outlier_share=0.052 outlier_delta=0.0032 pi=1.2",
        "alpha=2.64 delta=0 x_prior=laplace f_rho=0.1 activation=abs outliers=rows outlier_share=0.055 "
        "outlier_delta=2.6e-4 pi=1.12",
        // The noisy rows learn next to nothing.
        "alpha=16.4 rho=0.001 delta=0 f_prior=binary f_rho=0.3 activation=abs outliers=rows outlier_share=0.15 "
        "outlier_delta=34 pi=52",
        // pi rises past 1e9 before it comes down.
        "alpha=438 rho=0.3 delta=0.01 x_mean=0.001 activation=abs outliers=rows outlier_share=0.06 pi=50",
        // The copy alone makes F exact to hundreds of digits, or X.
        "alpha=7.5 rho=0.1 delta=0 eta=1e-4 f_prior=binary outliers=rows outlier_share=0.16 pi=3",
        "alpha=728 rho=0.001 delta=5e-7 eta=8.8 x_prior=binary f_prior=binary f_rho=0.1 outliers=rows "
        "outlier_share=0.02 outlier_delta=0 pi=300"}) {
    BOOST_TEST_CONTEXT(words) {
      const Prediction prediction = predict(model(words));
      BOOST_TEST(check_iteration(model(words), true, prediction.amp));
      BOOST_TEST(check_iteration(model(words), false, prediction.informed));
    }
  }
}

// A scan narrows in on the birth of each window, and runs to the ends of its key, where the classes can tie.
BOOST_AUTO_TEST_CASE(thresholds_of_scans_through_ties_agree_with_plain_iteration) {
  constexpr double kAside = 2e-3;
  for (const auto& at : {std::pair{"alpha=4 pi=2 rho=0.05 delta=1e-6 outlier_share=0.5", "observed"},
                         {"alpha=1 pi=4.5 rho=0.05 activation=relu outlier_share=0.1 outlier_delta=1e-100", "delta"}}) {
    const std::string key = at.second;
    const Parameters p = model(std::string("outliers=rows ") + at.first);
    const Thresholds found = thresholds(p, key);
    const double easier = key == "observed" ? kAside : -kAside;
    // The errors of X that iteration reaches from both starts, on one side of a threshold.
    const auto iterated = [&](double threshold, double shift) {
      const Parameters there = with(p, {{key, threshold * (1 + shift)}});
      const auto last = [&](double overlap) { return evolve(there, overlap, 100'000, 1e-14).back().x; };
      const Prediction predicted = predict(there);
      const std::pair errors{last(1e-7), last(1 - 1e-13)};
      expect_close({predicted.amp.x, predicted.informed.x}, {errors.first, errors.second}, 1e-8);
      return std::tuple{errors.first, errors.second, predicted.mmse.x};
    };
    BOOST_TEST_CONTEXT(at.first) {
      BOOST_TEST_REQUIRE(std::isfinite(found.amp + found.it + found.informed));
      // Two branches coexist from the informed threshold to AMP's, and only there.
      const auto coexist = [&](double threshold, double shift) {
        const auto errors = iterated(threshold, shift);
        return std::get<0>(errors) > 1.01 * std::get<1>(errors);
      };
      BOOST_TEST(!coexist(found.informed, -easier));
      BOOST_TEST(coexist(found.informed, easier));
      BOOST_TEST(coexist(found.amp, -easier));
      BOOST_TEST(!coexist(found.amp, easier));
      const auto harder_side = iterated(found.it, -easier);
      const auto easier_side = iterated(found.it, easier);
      expect_close(std::get<2>(harder_side), std::get<0>(harder_side), 1e-8);
      expect_close(std::get<2>(easier_side), std::get<1>(easier_side), 1e-8);
    }
  }
}

BOOST_AUTO_TEST_CASE(ties_and_newborn_windows_agree_with_plain_iteration) {
  for (const std::string words :
       {// Windows that have just opened; all of the second lies beyond pi = 1e9.
        "alpha=4 pi=2 rho=0.05 delta=1e-6 observed=0.032728596905072835 outlier_share=0.5",
        "alpha=4 pi=1 rho=0.1 delta=1e-6 activation=relu outlier_share=0.5 outlier_delta=1e-3 eta=0.01 x_prior=binary "
        "observed=0.00011448368844341451",
        // The noiseless rows tie with the counting bound.
        "alpha=1 pi=4.5 rho=0.05 delta=1e-15 activation=relu outlier_share=0.1 outlier_delta=0",
        // The two noises tie.
        "alpha=4 pi=0.3 rho=0.05 delta=1e-12 activation=relu outlier_share=0.2 outlier_delta=9.9999e-13 eta=1 "
        "f_rho=0.1",
        "alpha=1 pi=10 rho=0.1 delta=1e-100 outlier_share=0.5 outlier_delta=0 observed=0.5 eta=1 f_prior=binary "
        "f_rho=0.1"}) {
    BOOST_TEST_CONTEXT(words) {
      const Parameters p = model("outliers=rows " + words);
      const Prediction prediction = predict(p);
      BOOST_TEST_REQUIRE(prediction.failure == "");
      BOOST_TEST(check_iteration(p, true, prediction.amp));
      BOOST_TEST(check_iteration(p, false, prediction.informed));
    }
  }
}

// At a tie with the counting bound, iteration needs a number of steps that grows like pi.
BOOST_AUTO_TEST_CASE(the_flat_tail_of_a_tie_agrees_with_long_iteration) {
  constexpr std::int64_t kSteps = 1'000'000;
  const Parameters p =
      model("alpha=1 pi=2e4 rho=0.05 delta=1e-15 activation=relu outliers=rows outlier_share=0.1 outlier_delta=0");
  const std::vector<Errors> trace = evolve(p, 1 - 1e-13, kSteps, 1e-14);
  BOOST_TEST(std::ssize(trace) <= kSteps);
  expect_errors(predict(p).informed, trace.back().x, trace.back().f, 1e-8);
}

BOOST_AUTO_TEST_CASE(iteration_stays_put_once_an_error_or_an_overlap_underflows) {
  const std::vector<Errors> exact = evolve(model("alpha=17 rho=0.02 delta=0 activation=relu pi=39"), 0.5, 2000);
  const std::vector<Errors> blind = evolve(model("alpha=0.04 delta=0 x_mean=1 activation=abs pi=0.04"), 0.5, 2000);
  for (std::size_t step = 100; step <= 2000; ++step) {
    BOOST_TEST(exact[step].x < 1e-30);
    expect_close(blind[step].x, 1, 1e-12);
  }
}

// Straight from the priors' and the channel's quadratures, without the tables that the curves and the iteration share.
BOOST_AUTO_TEST_CASE(every_fixed_point_solves_the_equations) {
  Dice dice("solved models");
  int checked = 0;
  for (int i = 0; i < rounds(150); ++i) {
    const Parameters p = random_model(dice);
    const Model exact(p);
    // A state has the less noisy rows first, and one class for equal noises.
    const std::array<std::size_t, 2> place{exact.rows.size() == 2 && p.outlier_delta<p.delta, p.outlier_delta> p.delta};
    BOOST_TEST_CONTEXT(describe(p)) {
      for_each_state(p, [&](const Equations& equations, const State& state) {
        const Risk& x = state.x.risk;
        double s_x = 0;
        double z_error = 0;
        for (std::size_t c = 0; c < exact.rows.size(); ++c) {
          const Risk& f = state.f[place[c]].risk;
          const double v = x.error * exact.f_prior.second_moment() + f.error * x.overlap;
          const double offset = std::pow(exact.x_prior.mean(), 2) * exact.f_prior.second_moment();
          const ChannelRisk channel = exact.rows[c].channel.risk(offset + x.overlap * f.overlap, v);
          const Risk next = exact.f_prior.risk(p.pi * x.overlap * channel.m_hat + 1 / p.eta);
          if (next.error > 1e-30) expect_close(f.error, next.error, 1e-8);
          s_x += p.alpha * exact.rows[c].share * f.overlap * channel.m_hat;
          z_error += exact.rows[c].share * channel.z_error;
        }
        expect_close(x.error, exact.x_prior.risk(s_x).error, 1e-8);
        expect_close(x.error + x.overlap, exact.x_prior.variance(), 1e-12);
        expect_close(equations.errors(state).z, z_error, 1e-8);
        ++checked;
      });
    }
  }
  BOOST_TEST(checked > rounds(75));
}

BOOST_AUTO_TEST_CASE(the_free_entropy_is_stationary_at_every_fixed_point) {
  Dice dice("stationary models");
  int checked = 0;
  for (int i = 0; i < rounds(200); ++i) {
    Parameters p = random_model(dice);
    if (i % 2 == 0) p = {.alpha = p.alpha / 4, .pi = p.pi, .rho = p.rho, .delta = p.delta, .eta = p.eta};
    BOOST_TEST_CONTEXT(describe(p)) {
      for_each_state(p, [&](const Equations& equations, const State& state) {
        // The slope in the logarithm of each s is the difference of two terms of the size `scale`.
        const auto check_slope = [&](const auto& side_of, const auto& side_at, double weight) {
          constexpr double kStep = 1e-4;
          std::array<State, 2> moved{state, state};
          const double snr = side_of(moved[0]).snr;
          side_of(moved[0]) = side_at(snr * std::exp(kStep));
          side_of(moved[1]) = side_at(snr * std::exp(-kStep));
          const double scale = weight * snr * (side_of(moved[1]).risk.error - side_of(moved[0]).risk.error) / 2;
          const double up = equations.free_entropy(moved[0], p.alpha, p.pi);
          const double down = equations.free_entropy(moved[1], p.alpha, p.pi);
          const double rounding = 1e-14 * (1 + p.alpha) * (1 + p.pi) * (1 + std::abs(up));
          BOOST_TEST(std::abs(up - down) <= 1e-5 * scale + rounding);
          checked += 1e-5 * scale > rounding ? 1 : 0;
        };
        check_slope([](State& at) -> Marginal& { return at.x; }, [&](double s) { return equations.x_marginal(s); },
                    p.pi);
        for (std::size_t c = 0; c < equations.rows().size() && p.eta > 0; ++c) {
          check_slope([c](State& at) -> Marginal& { return at.f[c]; },
                      [&](double s) { return equations.f_marginal(s); }, p.alpha);
        }
      });
    }
  }
  BOOST_TEST(checked > rounds(150));
}

BOOST_AUTO_TEST_SUITE_END()
