#include <boost/test/unit_test.hpp>
#include <cmath>
#include <iterator>
#include <sstream>

#include "model/hidden.hpp"
#include "model/keys.hpp"
#include "model/sample_mean.hpp"
#include "numerics/random.hpp"
#include "theory/continuation.hpp"
#include "theory/layers/hidden_table.hpp"
#include "theory/layers/network.hpp"
#include "theory/layers/reduction.hpp"
#include "theory/line.hpp"

using namespace spinodal;

namespace {

Parameters layered(const std::string& text) {
  std::istringstream stream(text);
  const std::vector<std::string> words{std::istream_iterator<std::string>(stream), {}};
  return with({.pi = 1}, parse_assignments(words));
}

void check_close(double value, double expected, double tolerance) {
  if (std::isnan(expected)) {
    BOOST_CHECK(std::isnan(value));
  } else if (std::isinf(expected) || expected == 0) {
    BOOST_CHECK_EQUAL(value, expected);
  } else {
    BOOST_CHECK_CLOSE_FRACTION(value, expected, tolerance);
  }
}

/// Both lines along one key: the thresholds, and the errors of X and of the inner matrix.
void check_reduces(const Parameters& deep, const Parameters& shallow, const std::vector<double>& pis) {
  constexpr double kTolerance = 1e-5;
  const Line line = solve_line(deep, "pi", pis);
  const Line expected = solve_line(shallow, "pi", pis);
  BOOST_REQUIRE_EQUAL(line.thresholds.failure, "");
  for (const auto threshold : {&Thresholds::amp, &Thresholds::it, &Thresholds::informed}) {
    check_close(line.thresholds.*threshold, expected.thresholds.*threshold, kTolerance);
  }
  for (std::size_t i = 0; i < pis.size(); ++i) {
    for (const auto errors : {&Prediction::amp, &Prediction::mmse, &Prediction::informed}) {
      check_close((line.points[i].*errors).x, (expected.points[i].*errors).x, kTolerance);
      check_close((line.points[i].*errors).inner_f.at(0), (expected.points[i].*errors).f, kTolerance);
    }
  }
}

}  // namespace

BOOST_AUTO_TEST_SUITE(layers)

BOOST_AUTO_TEST_CASE(hidden_averages_agree_with_monte_carlo) {
  const Random random(1, "hidden");
  for (const std::string& name : activation_names()) {
    const Activation g(name);
    for (const auto& at : {std::array{0.4, 0.3, 2.0}, {1e-3, 0.5, 0.05}, {1.0, 0.02, 9.0}}) {
      const double q = at[0], t = at[1], s = at[2];
      std::array<SampleMean, 4> means;
      for (std::uint64_t i = 0; i < 40000; ++i) {
        std::array<double, 3> z{};
        random.normal(i, z);
        const double omega = std::sqrt(q) * z[0];
        const double u = g(omega + std::sqrt(t) * z[1]);
        const HiddenPosterior posterior = hidden_posterior(g, omega, t, s, s * u + std::sqrt(s) * z[2]);
        means[0].add(std::pow(u - posterior.mean, 2));
        means[1].add(posterior.mean * posterior.mean);
        means[2].add(posterior.g * posterior.g);
        means[3].add(-posterior.log_fit - z[2] * z[2] / 2);
      }
      BOOST_TEST_CONTEXT(name << ", q " << q) {
        const HiddenTable table(g);
        const HiddenRisk risk = table.risk(q / 4, 3 * q / 4, t, s);
        means[0].check(risk.risk.error);
        means[1].check(risk.risk.overlap + g.kernel(q / 4, 3 * q / 4 + t).value);
        means[2].check(risk.m_hat);
        means[3].check(table.information(q, t, s));
      }
    }
  }
}

BOOST_AUTO_TEST_CASE(a_hidden_value_that_is_seen_exactly_is_a_channel) {
  for (const std::string& name : activation_names()) {
    for (const double q : {1e-9, 0.01, 1.0, 1e8}) {
      const double expected = Channel(Activation(name), {{1, 0}}, 1).risk(q, 0.5).m_hat;
      BOOST_TEST_CONTEXT(name << ", q " << q) {
        BOOST_CHECK_CLOSE_FRACTION(HiddenTable(Activation(name)).risk(0, q, 0.5, 1e40).m_hat, expected, 1e-6);
      }
    }
  }
}

BOOST_AUTO_TEST_CASE(the_free_entropy_is_stationary_at_a_fixed_point) {
  for (const std::string& name : activation_names()) {
    const Network network(
        layered("alpha=3 rho=0.3 delta=0.05 eta=0.5 layer2.width=2 layer2.delta=0.02 layer2.eta=0.2 "
                "layer3.width=1.5 layer3.eta=0.1 layer3.activation=relu layer2.activation=" +
                name));
    const LogPoint fixed = settle(network, network.start(0, 4)).value();
    for (std::size_t k = 0; k + 1 < fixed.size(); ++k) {
      const auto moved = [&](double by) {
        LogPoint point = fixed;
        point[k] += by;
        return network.free_entropy(snrs_of(point), 4);
      };
      BOOST_TEST_CONTEXT(name << ", variable " << k) { BOOST_CHECK_SMALL((moved(1e-3) - moved(-1e-3)) / 2e-3, 1e-5); }
    }
  }
}

BOOST_AUTO_TEST_CASE(a_known_tall_noiseless_outer_layer_leaves_the_inner_model) {
  const std::string outer = "eta=0 delta=0 alpha=3 ";
  check_reduces(layered(outer + "rho=0.2 layer2.width=0.5 layer2.delta=1e-4"), layered("alpha=0.5 rho=0.2 delta=1e-4"),
                {1, 2.3, 3, 3.5, 4});
  check_reduces(layered(outer + "rho=0.2 layer2.width=0.5"), layered("alpha=0.5 rho=0.2 delta=0"), {1, 1.8, 3, 4});
  check_reduces(layered(outer + "rho=0.35 layer2.width=0.5 layer2.delta=1e-6"),
                layered("alpha=0.5 rho=0.35 delta=1e-6"), {3, 8, 20});
  check_reduces(layered(outer + "rho=0.1 layer2.width=2 layer2.delta=0.01 layer2.activation=sign"),
                layered("alpha=2 rho=0.1 delta=0.01 activation=sign"), {0.5, 8});
  check_reduces(layered(outer + "rho=0.2 layer2.width=1 layer2.delta=1e-4 layer2.activation=relu"),
                layered("alpha=1 rho=0.2 delta=1e-4 activation=relu"), {1, 2.5, 8});
}

BOOST_AUTO_TEST_CASE(a_mean_of_x_passes_through_linear_layers_and_tells_nothing) {
  const std::string keys = "alpha=3 pi=4 delta=0.1 eta=0.1 layer2.width=2 layer2.delta=0.1 layer2.eta=0.2";
  const Errors centred = predict(layered(keys)).amp;
  const Errors shifted = predict(layered(keys + " x_mean=2")).amp;
  check_close(shifted.f, centred.f, 1e-8);
  check_close(shifted.inner_f.at(0), centred.inner_f.at(0), 1e-8);
}

BOOST_AUTO_TEST_CASE(a_square_outer_matrix_is_the_limit_of_a_tall_one) {
  const double shallow = predict(layered("alpha=0.5 rho=0.2 delta=1e-2 pi=8")).amp.x;
  check_close(predict(layered("eta=0 delta=0 alpha=0.5 rho=0.2 layer2.width=0.5 layer2.delta=1e-2 pi=8")).amp.x,
              shallow, 1e-4);
}

BOOST_AUTO_TEST_CASE(a_wide_linear_layer_under_a_known_noiseless_matrix_is_whitened_away) {
  const std::string keys = "eta=0 delta=0 alpha=0.5 rho=0.2 layer2.delta=1e-4 pi=4 ";
  for (const char* wide : {"layer2.width=2", "f_prior=binary f_rho=0.1 layer2.width=2"}) {
    const Line line = solve_line(layered(keys + wide), "pi", std::vector{4.0});
    check_close(line.thresholds.amp, 3.871070303, 1e-9);  // of the one-layer reference table
    check_close(line.points[0].amp.x, 1.975497639e-4, 1e-9);
    check_close(line.points[0].amp.inner_f.at(0), 0.25 * 4.960783104e-4 + 0.75, 1e-9);
    check_close(evolve(layered(keys + wide), 1, 1000).back().x, 1.975497639e-4, 1e-9);
    BOOST_TEST(!line.points[0].formula_overcounts);
  }
  check_close(predict(layered("alpha=1 pi=2 rho=0.2 delta=0 eta=0 layer2.width=2")).mmse.x, 0, 0);
  // The equations of the layers, just short of the square matrix, give what the reduction gives past it.
  const std::string deep = "eta=0 delta=0 alpha=1 rho=0.2 pi=6 layer2.eta=0.1 layer2.delta=0.01 layer3.width=0.8 ";
  const Errors narrow = predict(layered(deep + "layer2.width=0.99999")).amp;
  const Errors wide = predict(layered(deep + "layer2.width=4")).amp;
  check_close(wide.x, narrow.x, 1e-4);
  check_close(wide.inner_f.at(0), narrow.inner_f.at(0) / 4 + 0.75 * 0.1 / 1.1, 1e-4);
  check_close(wide.inner_f.at(1), narrow.inner_f.at(1), 1e-4);
}

BOOST_AUTO_TEST_CASE(any_other_wide_layer_of_an_unknown_matrix_is_flagged) {
  const auto flagged = [](const std::string& keys) { return formula_overcounts(layered("alpha=1 delta=0 " + keys)); };
  for (const char* keys : {"eta=1", "eta=0 observed=0.9", "eta=0 outlier_share=0.1", "eta=0 activation=abs",
                           "eta=0 layer2.activation=relu", "eta=0 layer3.width=1.5"}) {
    BOOST_TEST(flagged(std::string("layer2.width=2 ") + keys), keys);
  }
  BOOST_TEST(flagged("layer2.width=0.5 layer3.width=0.7"));
  BOOST_TEST(!flagged("layer2.width=1"));
  BOOST_TEST(!flagged("layer2.width=2 layer2.eta=0"));
  BOOST_TEST(!flagged("eta=0 layer2.width=2 layer2.eta=0 layer3.width=3"));
}

BOOST_AUTO_TEST_CASE(scans_pass_through_ties_and_newborn_branches) {
  // The narrower of two known noiseless layers is what compressed sensing sees.
  const Thresholds known =
      solve_line(layered("alpha=1 rho=0.2 delta=0 eta=0 layer2.eta=0"), "layer2.width", {}).thresholds;
  BOOST_REQUIRE_EQUAL(known.failure, "");
  check_close(known.amp, 0.3554108, 1e-5);
  check_close(known.it, 0.2, 1e-5);

  const Parameters blind = layered("pi=8 rho=0.2 delta=1e-4 layer2.eta=0 layer2.width=1");
  const Thresholds found = solve_line(blind, "alpha", {}).thresholds;
  BOOST_REQUIRE_EQUAL(found.failure, "");
  const auto iterated = [&](double alpha, double overlap) {
    return evolve(with(blind, {{"alpha", alpha}}), overlap, 100'000, 1e-11).back().x;
  };
  BOOST_TEST(iterated(found.amp * 0.999, 1e-6) > 3 * iterated(found.amp * 1.001, 1e-6));
  BOOST_TEST(iterated(found.informed * 0.999, 1) > 3 * iterated(found.informed * 1.001, 1));
}

BOOST_AUTO_TEST_CASE(without_noise_exact_recovery_becomes_stable_at_the_counting_bound) {
  const auto check = [](const std::string& keys, const std::string& along, double expected) {
    BOOST_TEST_INFO_SCOPE(keys);
    const Thresholds thresholds = solve_line(layered("rho=0.2 delta=0 " + keys), along, {}).thresholds;
    BOOST_REQUIRE_EQUAL(thresholds.failure, "");
    check_close(thresholds.counting, expected, 1e-12);
    check_close(thresholds.informed, expected, 1e-5);
  };
  const std::string relu = "layer2.activation=relu ";
  check(relu + "eta=0 layer2.eta=0 layer2.width=1", "alpha", 0.2);
  check(relu + "eta=0 layer2.eta=0 layer2.width=0.4", "alpha", kInfinity);  // a tie
  check(relu + "eta=0 layer2.eta=0 layer2.width=0.399", "alpha", kInfinity);
  check(relu + "alpha=3 eta=0 layer2.width=1", "pi", 1 / (0.5 - 0.2));
  check(relu + "alpha=0.8 layer2.width=2", "pi", (0.8 * 2 + 2) / (0.8 - 0.2));
  check("layer2.activation=sign alpha=2 layer2.width=2", "pi", kInfinity);
}

BOOST_AUTO_TEST_CASE(two_known_linear_layers_give_the_error_of_their_product_spectrum) {
  // With Gaussian X the error is the mean of 1 / (1 + lambda / delta) over the spectrum of a product of two Wishart
  // matrices. Its S-transform gives (1 - E) delta = E (alpha - 1 + E) (width - 1 + E) / width.
  const double e = predict(layered("alpha=3 delta=0.2 eta=0 layer2.width=1.5 layer2.eta=0")).amp.x;
  BOOST_CHECK_CLOSE_FRACTION((1 - e) * 0.2, e * (2 + e) * (0.5 + e) / 1.5, 1e-9);
}

BOOST_AUTO_TEST_CASE(the_curve_agrees_with_plain_iteration_at_random_models) {
  const Random random(1, "layered models");
  for (std::uint64_t i = 0; i < 24; ++i) {
    std::array<double, 9> u{};
    random.uniform(i, u);
    const auto eta = [](double pick) { return pick < 0.33 ? 0 : pick < 0.66 ? 0.3 : kInfinity; };
    const Parameters model{.alpha = 0.5 * std::pow(16, u[0]),
                           .pi = std::pow(40, u[1]),
                           .rho = 0.05 + 0.5 * u[2],
                           .delta = std::pow(10, -1 - 4 * u[3]),
                           .eta = eta(u[4]),
                           .layers = {{.width = 0.5 * std::pow(8, u[5]),
                                       .activation = activation_names()[i % 3],
                                       .delta = u[6] < 0.5 ? 0 : 0.01,
                                       .eta = eta(u[7])}}};
    BOOST_TEST_CONTEXT("model " << i) {
      const Prediction prediction = predict(model);
      BOOST_REQUIRE_EQUAL(prediction.failure, "");
      const Errors blind = evolve(model, 0, 100000, 1e-11).back();
      const Errors informed = evolve(model, 1, 100000, 1e-11).back();
      check_close(prediction.amp.x, blind.x, 1e-6);
      check_close(prediction.amp.z, blind.z, 1e-6);
      check_close(prediction.informed.x, informed.x, 1e-6);
      check_close(prediction.informed.inner_f[0], informed.inner_f[0], 1e-6);
    }
  }
}

BOOST_AUTO_TEST_SUITE_END()
