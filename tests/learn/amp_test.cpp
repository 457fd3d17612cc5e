#include <boost/test/unit_test.hpp>
#include <cmath>
#include <limits>

#include "learn/amp/cpu/kernels.hpp"
#include "learn/planting.hpp"
#include "learn/vector_targets.hpp"
#include "model/prior.hpp"
#include "numerics/products.hpp"
#include "numerics/vectors.hpp"
#include "theory/line.hpp"

using namespace spinodal;
using namespace spinodal::testing;

namespace {

const std::string kKnown = "alpha=0.5 pi=0.5 rho=0.2 delta=1e-2 eta=0";
const std::string kCopied = "alpha=0.5 pi=4 rho=0.2 delta=1e-2 eta=0.01";
const std::string kEasy = "alpha=0.5 pi=4 rho=0.1 delta=1e-4";

double off(double measured, double expected) { return std::abs(measured / expected - 1); }

TrialResult trial_of(const std::string& model, Index atoms, const Assignments& settings = {},
                     const TrialOptions& options = {}) {
  return run_trial(model_of(model), {.atoms = atoms}, algorithm_of("amp", settings), options);
}

int recoveries(const std::string& model, Index atoms, std::uint64_t count, const Assignments& settings = {},
               const Assignments& assume = {}) {
  int found = 0;
  for (std::uint64_t trial = 0; trial < count; ++trial) {
    const InstanceId id{.atoms = atoms, .trial = trial};
    found += run_trial(model_of(model), id, algorithm_of("amp", settings, assume)).score.mse.f < 0.01 ? 1 : 0;
  }
  return found;
}

void check_undamped_trace(const std::string& text, Index atoms, int count, int steps, double allowed) {
  const Parameters model = model_of(text);
  const Algorithm undamped = algorithm_of("amp", {{"damping", 1.0}, {"steps", 1.0 * steps}, {"tolerance", 0.0}});
  std::vector<double> mean(steps + 1);
  for (int trial = 0; trial < count; ++trial) {
    const InstanceId id{.atoms = atoms, .trial = static_cast<std::uint64_t>(trial)};
    const std::vector<Errors> trace = run_trial(model, id, undamped, {.trace = true}).trace;
    BOOST_TEST_REQUIRE(trace.size() == mean.size());
    for (int step = 0; step <= steps; ++step) mean[step] += trace[step].x / count;
  }
  const std::vector<Errors> predicted = evolve(model, 0, steps);
  for (int step = 0; step <= steps; ++step) {
    BOOST_TEST_INFO("step " << step);
    BOOST_TEST(off(mean[step], predicted[step].x) < allowed);
  }
}

template <class T>
void check_denoiser(double allowed) {
  const Prior prior("gaussian", 0.1);
  amp::Aligned<T> a;
  amp::Aligned<T> b;
  for (const double snr : {0.0, 1e-3, 1.0, 50.0, 1e4, 1e8}) {
    for (const double z : {0.0, 1e-3, -0.1, 0.5, 1.0, -2.0, 2.5, 3.0, -3.5, 4.0, 4.5, -5.0, 7.0, 12.0, -40.0, 1e4}) {
      a.push_back(static_cast<T>(snr));
      b.push_back(static_cast<T>(z * std::sqrt(snr)));
    }
  }
  amp::Aligned<T> mean(a.size());
  amp::Aligned<T> variance(a.size());
  amp::kernels<T>().gauss_bernoulli({a, b.data(), mean.data(), variance.data(), static_cast<T>(0.1), 1});
  for (std::size_t i = 0; i < a.size(); ++i) {
    const Posterior exact = prior.posterior(a[i], b[i]);
    BOOST_TEST(std::abs(mean[i] - exact.mean) <= allowed * std::abs(exact.mean));
    BOOST_TEST(off(variance[i], exact.variance) < allowed);
  }
}

}  // namespace

BOOST_AUTO_TEST_SUITE(tuned_amp)

BOOST_AUTO_TEST_CASE(a_known_matrix_gives_the_prediction_at_the_end_and_at_each_step) {
  const Parameters model = model_of(kKnown);
  BOOST_TEST(off(mean_errors(model, 1024, 8, algorithm_of("amp")).x, predict(model).amp.x) < 0.08);
  check_undamped_trace(kKnown, 1024, 8, 16, 0.08);
}

BOOST_AUTO_TEST_CASE(a_good_copy_gives_the_prediction_at_the_end_and_at_each_step) {
  const Errors measured = mean_errors(model_of(kCopied), 512, 2, algorithm_of("amp"));
  BOOST_TEST(off(measured.x, 0.02889589875) < 0.1);
  BOOST_TEST(off(measured.f, 0.008477197469) < 0.1);
  check_undamped_trace(kCopied, 512, 2, 16, 0.1);
}

BOOST_AUTO_TEST_CASE(a_known_matrix_gives_the_prediction_for_each_prior_and_channel) {
  for (const std::string keys : {
           "alpha=1 delta=0.1",
           "alpha=1 delta=0.3 x_prior=binary",
           "alpha=0.7 delta=0.1 rho=0.3 x_prior=binary",
           "alpha=0.7 delta=0.05 rho=0.3 x_prior=exponential",
           "alpha=0.7 delta=0.05 rho=0.3 x_prior=laplace",
           "alpha=0.7 delta=0.05 rho=0.3 x_mean=2",
           "alpha=0.7 delta=0.05 rho=0.3 f_prior=binary",
           "alpha=0.7 delta=0.02 rho=0.3 f_rho=0.3",
           "alpha=1.5 delta=0.01 rho=0.2 activation=sign",
           "alpha=1.5 delta=0.02 rho=0.2 activation=relu",
           "alpha=2 delta=0.02 activation=abs",
           "alpha=1.2 delta=0.02 rho=0.2 observed=0.6",
           "alpha=1 delta=0.01 rho=0.2 outlier_share=0.1",
           "alpha=1 delta=0.01 rho=0.2 outlier_share=0.3 outliers=rows",
       }) {
    BOOST_TEST_INFO_SCOPE(keys);
    const std::string text = keys + " eta=0 pi=0.0625";
    const Errors predicted = predict(model_of(text)).amp;
    const TrialResult result = trial_of(text, 1024);
    BOOST_TEST((result.outcome == Outcome::converged));
    BOOST_TEST(off(result.score.mse.x, predicted.x) < 0.1);
    BOOST_TEST(off(result.score.mse.z, predicted.z) < 0.1);
  }
}

BOOST_AUTO_TEST_CASE(the_phase_of_a_single_noiseless_signal_is_retrieved) {
  const Parameters model = model_of("alpha=1.4 pi=0.004 delta=0 eta=0 activation=abs");
  BOOST_TEST(mean_errors(model, 256, 4, algorithm_of("amp")).x < 1e-10);
}

BOOST_AUTO_TEST_CASE(a_blind_start_recovers_an_easy_dictionary) { BOOST_TEST(recoveries(kEasy, 64, 8) >= 7); }

BOOST_AUTO_TEST_CASE(a_blind_start_needs_no_more_samples_than_em_big_amp) {
  BOOST_TEST(recoveries("alpha=0.5 rho=0.1 pi=2.5 delta=1e-4", 64, 10) >= 8);
  BOOST_TEST(recoveries("alpha=0.5 rho=0.2 pi=5 delta=1e-4", 64, 10) >= 8);
  BOOST_TEST(recoveries("alpha=1 rho=0.2 pi=2.5 delta=1e-4", 64, 10) >= 8);
}

BOOST_AUTO_TEST_CASE(a_blind_start_fails_below_the_counting_bound_and_stays_finite) {
  // No algorithm could succeed here, so a success would mean that the truth had leaked.
  const TrialResult result = trial_of("alpha=0.5 rho=0.2 pi=1.2 delta=1e-4", 64, {{"steps", 3000.0}});
  BOOST_TEST(result.score.mse.f > 0.4);
  BOOST_TEST(result.iterations <= 3000);
}

BOOST_AUTO_TEST_CASE(a_blind_start_recovers_the_dictionary_of_each_sparse_prior) {
  for (const std::string keys : {"x_prior=binary", "x_prior=exponential", "x_prior=laplace", "x_mean=-1",
                                 "f_prior=binary", "f_rho=0.5", "observed=0.7"}) {
    BOOST_TEST_INFO_SCOPE(keys);
    BOOST_TEST(mostly("alpha=1 rho=0.1 pi=8 delta=1e-4 " + keys, 48, algorithm_of("amp"), [](const Errors& errors) {
      return errors.f < 0.01 && errors.z < 1e-4;  // better than Y itself
    }));
  }
}

BOOST_AUTO_TEST_CASE(a_blind_start_separates_dense_binary_sources_and_finds_the_lengths_of_their_atoms) {
  // Four in five succeed. With X known, least squares has the error delta / (pi - 1).
  const auto separated = [](const Errors& errors) {
    if (!(errors.f < 0.01)) return false;
    BOOST_TEST(off(errors.f, 1e-3 / 29) < 0.15);
    return true;
  };
  BOOST_TEST(mostly("alpha=2 pi=30 x_prior=binary delta=1e-3", 32, algorithm_of("amp"), separated, 7));
}

BOOST_AUTO_TEST_CASE(a_poor_copy_tells_the_order_and_signs_of_the_atoms) {
  BOOST_TEST(mostly("alpha=0.5 rho=0.2 pi=6 delta=1e-4 eta=1", 128, algorithm_of("amp"),
                    [](const Errors& errors) { return errors.f < 0.01; }));
}

BOOST_AUTO_TEST_CASE(a_blind_start_completes_a_matrix_and_separates_outliers) {
  BOOST_TEST(mean_errors(model_of("alpha=4 pi=4 delta=1e-2 observed=0.7"), 64, 2, algorithm_of("amp")).z <
             predict(model_of("alpha=4 pi=4 delta=1e-2 observed=0.7")).amp.z);
  BOOST_TEST(mean_errors(model_of("alpha=4 pi=4 delta=1e-2 outlier_share=0.1"), 64, 1, algorithm_of("amp")).z <
             predict(model_of("alpha=4 pi=4 delta=1e-2 outlier_share=0.1")).amp.z);
}

BOOST_AUTO_TEST_CASE(an_informed_start_in_noise_comes_near_the_bayes_error) {
  // Gibbs sampling gives 0.0083, and atoms that wither 0.0091.
  const Parameters model = model_of("alpha=0.5 rho=0.2 pi=8 delta=1e-2");
  BOOST_TEST(off(mean_errors(model, 64, 4, algorithm_of("amp"), Start::informed).z, 0.0083) < 0.08);
}

BOOST_AUTO_TEST_CASE(a_failed_search_still_denoises_as_well_as_a_linear_filter) {
  const Errors mean =
      mean_errors(model_of("alpha=2 pi=4 rho=0.2 delta=0.5"), 64, 2, algorithm_of("amp", {{"steps", 1200.0}}));
  BOOST_TEST(mean.z < 0.2 * 0.5 / (0.2 + 0.5));
}

BOOST_AUTO_TEST_CASE(errors_follow_the_noise_far_below_single_precision) {
  for (const std::string delta : {"1e-6", "1e-9", "1e-12"}) {
    const std::string text = "alpha=0.7 pi=0.25 rho=0.2 eta=0 delta=" + delta;
    BOOST_TEST(off(trial_of(text, 256).score.mse.x, predict(model_of(text)).amp.x) < 0.15, delta);
  }
}

BOOST_AUTO_TEST_CASE(without_noise_recovery_is_exact) {
  const TrialResult known = trial_of("alpha=0.7 pi=0.25 rho=0.2 eta=0 delta=0", 128);
  BOOST_TEST((known.outcome == Outcome::converged));
  BOOST_TEST(known.score.mse.x < 1e-18);
  for (const Start start : {Start::blind, Start::informed}) {
    const TrialResult unknown = trial_of("alpha=1 pi=6 rho=0.1 delta=0", 48, {}, {.start = start});
    BOOST_TEST((unknown.outcome == Outcome::converged));
    BOOST_TEST(unknown.score.mse.f < 1e-18);
    BOOST_TEST(unknown.score.mse.z < 1e-18);
  }
}

BOOST_AUTO_TEST_CASE(a_binary_perceptron_stays_solved) {
  for (const Start start : {Start::blind, Start::informed}) {
    const std::string text = "eta=0 alpha=1.8 pi=0.008 x_prior=binary delta=0 activation=sign";
    BOOST_TEST(trial_of(text, 512, {}, {.start = start}).score.mse.x < 1e-4);
  }
}

BOOST_AUTO_TEST_CASE(an_informed_start_does_not_flatter) {
  const TrialOptions informed{.start = Start::informed};
  // Fewer equations than non-zero entries: the truth is a fixed point, but an unstable one.
  const std::string starved = "eta=0 alpha=0.1 pi=0.25 rho=0.2 delta=0";
  BOOST_TEST(off(trial_of(starved, 256, {}, informed).score.mse.x, predict(model_of(starved)).informed.x) < 0.15);
  BOOST_TEST(trial_of("alpha=0.5 pi=1.2 rho=0.2 delta=0", 64, {}, informed).score.mse.x > 0.05);  // as with F unknown
  // Nothing can be detected, so no more than chance may be left of the start.
  BOOST_TEST(trial_of("alpha=0.5 pi=2 rho=0.2 delta=1", 128, {}, informed).score.mse.f > 0.85);
}

BOOST_AUTO_TEST_CASE(learning_mends_a_wrong_density_noise_and_scale) {
  for (const std::string keys : {"eta=0", "eta=inf"}) {
    BOOST_TEST_INFO_SCOPE(keys);
    Instance instance = instance_of("alpha=1 pi=8 rho=0.1 delta=1e-3 " + keys, 64);
    rescale(5, instance.seen.y.values());
    const Algorithm amp = algorithm_of("amp", {{"learn", 1.0}}, {{"rho", 0.25}, {"delta", 1.0}});
    const Learned learned = run_algorithm(instance.seen, amp, 1);
    BOOST_TEST(off(std::get<double>(learned.learned.at("rho")), 0.1) < 0.1);
    BOOST_TEST(off(std::get<double>(learned.learned.at("delta")), 25e-3) < 0.1);
    BOOST_TEST(score(instance, {.f = learned.estimate.f}).mse.f < 0.01);
  }
}

BOOST_AUTO_TEST_CASE(learning_finds_the_noise_beside_outliers_that_are_cleaner_or_noisier) {
  for (const std::string keys : {"outliers=rows outlier_delta=1e-3", "outlier_delta=1e-6", "outlier_delta=1"}) {
    const Instance instance = instance_of("alpha=2 pi=2 eta=0 rho=0.2 delta=0.1 outlier_share=0.3 " + keys, 96);
    for (const std::string method : {"amp", "amp-full"}) {
      BOOST_TEST_INFO_SCOPE(method << ", " << keys);
      const Learned told = run_algorithm(instance.seen, algorithm_of(method), 1);
      const Learned learned = run_algorithm(instance.seen, algorithm_of(method, {{"learn", 1.0}}), 1);
      BOOST_TEST(off(std::get<double>(learned.learned.at("delta")), 0.1) < 0.1);
      BOOST_TEST(off(score(instance, learned.estimate).mse.x, score(instance, told.estimate).mse.x) < 0.15);
    }
  }
}

BOOST_AUTO_TEST_CASE(a_search_survives_a_wrong_density) {
  for (const double rho : {0.05, 0.15}) BOOST_TEST(recoveries(kEasy, 64, 4, {}, {{"rho", rho}}) >= 3, rho);
}

BOOST_AUTO_TEST_CASE(divergence_is_a_status_and_the_damping_that_adjusts_itself_avoids_it) {
  const std::string text = "alpha=2 pi=2 delta=1e-4 eta=1";
  const Algorithm undamped = algorithm_of("amp", {{"damping", 1.0}});
  const TrialResult wild = run_trial(model_of(text), {.atoms = 16}, undamped);
  BOOST_TEST((wild.outcome == Outcome::diverged));
  BOOST_TEST(std::isnan(wild.score.mse.x));
  BOOST_TEST(is_finite(run_algorithm(instance_of(text, 16).seen, undamped, 1).estimate));
  BOOST_TEST(trial_of(text, 16).score.mse.z < 1e-4);
}

BOOST_AUTO_TEST_CASE(a_large_trial_that_sets_its_truth_aside_gets_the_same_score) {
  // A trace keeps the truth in memory.
  const std::string text = "alpha=0.25 pi=4400 rho=0.1 delta=1e-2 eta=0";
  const Errors plain = trial_of(text, 40, {{"steps", 1.0}}).score.mse;
  const Errors traced = trial_of(text, 40, {{"steps", 1.0}}, {.trace = true}).score.mse;
  BOOST_TEST((plain.x == traced.x && plain.z == traced.z));
}

BOOST_AUTO_TEST_CASE(threads_repeat_their_bits_and_agree_with_one_thread) {
  const Observation seen = instance_of("alpha=0.5 pi=6.1 rho=0.1 delta=1e-3 eta=0.01", 128).seen;
  const Algorithm amp = algorithm_of("amp", {{"steps", 40.0}, {"tolerance", 0.0}});
  const Estimate three = run_algorithm(seen, amp, 1, {.threads = 3}).estimate;
  BOOST_TEST((three.x == run_algorithm(seen, amp, 1, {.threads = 3}).estimate.x));
  set_blas_threads(1);
  const double distance = relative_distance(three.x, run_algorithm(seen, amp, 1).estimate.x);
  BOOST_TEST((distance > 0 && distance < 1e-4));  // sums in another order, so the threads did share the work
}

BOOST_AUTO_TEST_CASE(the_denoiser_of_every_vector_target_is_the_prior_s) {
  on_every_target([] {
    check_denoiser<float>(2e-5);
    check_denoiser<double>(1e-12);
  });
}

BOOST_AUTO_TEST_CASE(every_vector_target_agrees_with_the_plain_one) {
#ifdef __x86_64__
  BOOST_TEST(amp::vector_targets().size() > 1U);
#endif
  // Ragged sizes, unseen entries, a mean, both precisions, and the first steps of a search.
  for (const std::string keys :
       {"delta=1e-2 eta=0.01 observed=0.8", "delta=1e-8 eta=0.01", "delta=1e-2 eta=0.01 x_mean=1", "delta=1e-3"}) {
    BOOST_TEST_INFO_SCOPE(keys);
    const Observation seen = instance_of("alpha=0.9 pi=5.3 rho=0.2 " + keys, 37).seen;
    Estimate plain;
    on_every_target([&] {
      const Estimate estimate = run_algorithm(seen, algorithm_of("amp", {{"steps", 40.0}}), 1).estimate;
      if (plain.f.empty()) plain = estimate;
      BOOST_TEST(relative_distance(estimate.f, plain.f) < 1e-4);
      BOOST_TEST(relative_distance(estimate.x, plain.x) < 1e-4);
      BOOST_TEST(relative_distance(estimate.z, plain.z) < 1e-4);
    });
  }
}

BOOST_AUTO_TEST_SUITE_END()
