// Users' priors and activations in the learners, and the kernels that serve them.

#include <boost/test/unit_test.hpp>
#include <cmath>

#include "learn/amp/cpu/observed.hpp"
#include "learn/amp/cpu/priors.hpp"
#include "learn/planting.hpp"
#include "learn/vector_targets.hpp"
#include "theory/line.hpp"

using namespace spinodal;
using namespace spinodal::testing;

namespace {

const std::string kTwoScale = " x_prior=x priors.x.weights=[0.9,0.1] priors.x.variances=[0.01,9]";
const std::string kLopsided =
    " x_prior=x priors.x.weights=[0.5,0.3,0.2] priors.x.means=[-1,0.5,2] priors.x.variances=[0,0.25,0]";
const std::string kSkewed =
    " x_prior=x priors.x.weights=[0.75,0.25] priors.x.means=[-0.5,1.5] priors.x.variances=[0.01,0.01]";
const std::string kWideF = " f_prior=f priors.f.weights=[0.75,0.25] priors.f.means=[-1,3] priors.f.variances=[0.5,0]";
const std::string kTwoBit = " activation=g activations.g.edges=[-0.5,0,0.5] activations.g.values=[0.1,0.2,0.3,0.4]";
const std::string kDoor = " activation=g activations.g.edges=[-0.7,0.7] activations.g.values=[1,-1,1]";

double off(double measured, double expected) { return std::abs(measured / expected - 1); }

template <class T>
void check_mixture(const Prior& prior, double allowed) {
  constexpr double kScale = 3;
  amp::Aligned<T> a;
  amp::Aligned<T> b;
  for (const double snr : {0.0, 1e-3, 1.0, 50.0, 1e4}) {
    for (const double x : {0.0, -1.0, 0.7, 2.0}) {
      for (const double z : {0.0, 0.3, -2.0, 4.5}) {
        a.push_back(static_cast<T>(snr / kScale / kScale));
        b.push_back(static_cast<T>((snr * x + std::sqrt(snr) * z) / kScale));
      }
    }
  }
  amp::Aligned<T> mean(a.size());
  amp::Aligned<T> variance(a.size());
  amp::Entries<T> entries(prior, 1, true);
  entries.assume(prior.density(), kScale);
  entries.denoise({}, a, b, mean, variance);
  double active = 0;
  for (std::size_t i = 0; i < a.size(); ++i) {
    const Posterior exact = prior.posterior(kScale * kScale * a[i], kScale * b[i]);
    const double noise = 1 / (1 + kScale * kScale * a[i]);
    BOOST_TEST(std::abs(mean[i] / kScale - exact.mean) <= allowed * std::sqrt(noise + exact.variance));
    BOOST_TEST(std::abs(variance[i] / kScale / kScale - exact.variance) <= allowed * (noise + exact.variance));
    active += exact.active / static_cast<double>(a.size());
  }
  BOOST_TEST(off(entries.activity().active, active) < allowed);
}

/// Each of the values, and an unseen entry, from far inside its intervals to far outside.
void check_steps(const Parameters& parameters) {
  const Model model(parameters);
  const Channel& channel = model.channel(false);
  std::vector<double> values = channel.activation().steps().value().values;
  values.push_back(kNaN);
  amp::Aligned<float> omega;
  amp::Aligned<float> v;
  for (const float variance : {100.0F, 1.0F, 1e-2F, 1e-6F}) {
    for (const float mean :
         {-30.F, -3.F, -.9F, -.701F, -.6F, -.3F, -.05F, -1e-3F, 0.01F, .06F, .2F, .499F, .6F, .8F, 1.5F, 8.F}) {
      omega.push_back(mean);
      v.push_back(variance);
    }
  }
  const auto size = std::ssize(omega);
  for (const double y : values) {
    amp::Aligned<float> g(size);
    amp::Aligned<float> h(size);
    amp::Observed<float>(Matrix(1, size, y), amp::Batching::single(size), model, {})
        .respond({.lanes = size, .lines = 1}, omega, v, g, h);
    for (Index i = 0; i < size; ++i) {
      BOOST_TEST_INFO_SCOPE("y " << y << ", omega " << omega[i] << ", v " << v[i]);
      const Response exact = channel.respond(y, omega[i], v[i]);
      const double precision = 1 / (v[i] + parameters.delta);
      BOOST_TEST(std::abs(g[i] - exact.g) <= 1e-4 * (std::abs(exact.g) + std::sqrt(precision)));
      BOOST_TEST(std::abs(h[i] - exact.h) <= 1e-4 * (std::abs(exact.h) + precision));
    }
  }
}

}  // namespace

BOOST_AUTO_TEST_SUITE(own_models)

BOOST_AUTO_TEST_CASE(the_mixture_kernel_of_every_vector_target_is_the_prior_s) {
  for (const std::string& keys : {kTwoScale, kLopsided + " rho=0.3", std::string(" x_prior=binary"),
                                  std::string(" x_prior=binary rho=0.1"), std::string(" x_mean=2 rho=0.5")}) {
    BOOST_TEST_INFO_SCOPE(keys);
    const Prior prior = x_prior_of(model_of("alpha=1 pi=1 delta=0" + keys));
    on_every_target([&] {
      check_mixture<float>(prior, 1e-4);
      check_mixture<double>(prior, 1e-11);
    });
  }
}

BOOST_AUTO_TEST_CASE(the_steps_kernel_of_every_vector_target_is_the_channel_s) {
  const std::string comb =
      " activation=g activations.g.edges=[-1,-0.5,0,1e-4,0.25,1] activations.g.values=[0,1,0,2,1,0,3]";
  for (const std::string& keys : {std::string(" activation=sign"), kTwoBit, kDoor, comb}) {
    for (const std::string noise : {" delta=0", " delta=0.01 outlier_share=0.1"}) {
      BOOST_TEST_INFO_SCOPE(keys << noise);
      const Parameters model = model_of(std::string("alpha=1 pi=1").append(keys).append(noise));
      on_every_target([&] { check_steps(model); });
    }
  }
}

BOOST_AUTO_TEST_CASE(a_known_matrix_gives_the_prediction) {
  for (const std::string& keys : {
           "alpha=0.5 delta=0.02" + kTwoScale,
           "alpha=1 delta=0.2" + kLopsided,
           "alpha=0.7 delta=0.1 rho=0.3" + kWideF,
           "alpha=1.5 delta=0.01 rho=0.2" + kTwoBit,
           "alpha=3 delta=0.01" + kDoor,
           std::string("alpha=2 delta=0 activation=logistic"),
           std::string("alpha=2 delta=0 rho=0.3 activation=poisson"),
       }) {
    BOOST_TEST_INFO_SCOPE(keys);
    const Parameters model = model_of(keys + " eta=0 pi=0.03125");
    const Errors predicted = predict(model).amp;
    const TrialResult result = run_trial(model, {.atoms = 1024}, algorithm_of("amp"));
    BOOST_TEST((result.outcome == Outcome::converged));
    BOOST_TEST(off(result.score.mse.x, predicted.x) < 0.1);
    BOOST_TEST(off(result.score.mse.z, predicted.z) < 0.1);
  }
}

BOOST_AUTO_TEST_CASE(a_lopsided_prior_tells_the_signs_that_an_even_activation_hides) {
  const Parameters model = model_of("alpha=3 pi=0.125 eta=0 delta=0.01 activation=abs" + kSkewed);
  BOOST_TEST(off(mean_errors(model, 256, 1, algorithm_of("amp")).x, predict(model).amp.x) < 0.1);
}

BOOST_AUTO_TEST_CASE(amp_in_full_agrees_with_the_tuned_one) {
  // Five bits without noise: V is far under what would hold a sign in place.
  std::string fine = "alpha=2 delta=0 activation=g activations.g.values.0=0";
  for (int k = 0; k < 31; ++k) {
    fine += " activations.g.edges." + std::to_string(k) + "=" + std::to_string((k - 15) / 8.0);
    fine += " activations.g.values." + std::to_string(k + 1) + "=" + std::to_string(k + 1);
  }
  for (const std::string& keys : {"alpha=1 delta=0.2" + kLopsided, "alpha=4 delta=0.01" + kDoor, fine + " rho=0.2",
                                  std::string("alpha=2 delta=0 rho=0.3 activation=poisson")}) {
    BOOST_TEST_INFO_SCOPE(keys);
    const Parameters model = model_of(keys + " eta=0 pi=0.25");
    BOOST_TEST(off(mean_errors(model, 96, 1, algorithm_of("amp-full")).x,
                   mean_errors(model, 96, 1, algorithm_of("amp")).x) < 0.1);
  }
}

BOOST_AUTO_TEST_CASE(a_blind_start_recovers_the_dictionary) {
  for (const std::string& keys : {kTwoScale, " rho=0.1" + kSkewed, " rho=0.1" + kWideF, " rho=0.1" + kTwoBit}) {
    BOOST_TEST_INFO_SCOPE(keys);
    const std::string text = "alpha=2 pi=16 delta=1e-3" + keys;
    const Errors predicted = predict(model_of(text)).amp;
    BOOST_TEST(mostly(text, 32, algorithm_of("amp"), [&](const Errors& errors) {
      return errors.f < 0.05 * second_moments(model_of(text)).f && errors.z < 2 * predicted.z;
    }));
  }
}

BOOST_AUTO_TEST_CASE(a_mixture_that_spells_a_built_in_prior_gives_its_trials) {
  const std::string keys = "alpha=1 pi=4 delta=1e-2 ";
  const Parameters spelled = model_of(keys + "x_prior=x priors.x.weights=[0.875,0.125] priors.x.variances=[0,1]");
  for (const std::string method : {"amp", "amp-full", "gibbs", "ksvd"}) {
    const Algorithm algorithm = algorithm_of(method, {{"steps", 30.0}});
    BOOST_TEST(
        mean_errors(spelled, 16, 1, algorithm).z == mean_errors(model_of(keys + "rho=0.125"), 16, 1, algorithm).z,
        method);
  }
}

BOOST_AUTO_TEST_CASE(gibbs_refuses_a_definition_by_its_name) {
  for (const auto& [keys, name] : {std::pair(kTwoScale, "\"x\""), {kWideF, "\"f\""}, {kTwoBit, "\"g\""}}) {
    const auto reason = objection(algorithm_of("gibbs"), model_of("alpha=1 pi=4 delta=0.1" + keys), Start::informed);
    BOOST_TEST(reason.value_or("").find(name) != std::string::npos);
  }
}

BOOST_AUTO_TEST_CASE(hidden_layers_take_them_as_their_outer_channel) {
  const std::string layers = "alpha=4 pi=0.125 delta=0.01 eta=0 layer2.width=1.5 layer2.activation=relu layer2.eta=0";
  for (const std::string& keys : {kTwoScale + kTwoBit, std::string(" rho=0.2 activation=poisson")}) {
    BOOST_TEST_INFO_SCOPE(keys);
    const Parameters model = model_of(layers + keys);
    BOOST_TEST(off(mean_errors(model, 256, 1, algorithm_of("amp")).x, predict(model).amp.x) < 0.15);
  }
}

BOOST_AUTO_TEST_SUITE_END()
