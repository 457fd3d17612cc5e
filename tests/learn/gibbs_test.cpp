#include <boost/test/unit_test.hpp>
#include <cmath>

#include "learn/gibbs/average.hpp"
#include "learn/gibbs/chain.hpp"
#include "learn/planting.hpp"
#include "model/sample_mean.hpp"
#include "numerics/linalg.hpp"
#include "numerics/products.hpp"
#include "numerics/vectors.hpp"
#include "theory/line.hpp"
#include "theory/rie.hpp"

using namespace spinodal;
using namespace spinodal::testing;
using boost::test_tools::tolerance;

namespace {

/// The posterior mean of one sample with a known matrix, as a sum over every support or, for binary X, every value.
/// Given the support y is Gaussian, which is worked out among the rows of Y, and not among the atoms as in the sampler.
std::vector<double> enumerated_mean(const Observation& seen, Index sample) {
  const Parameters& model = seen.model;
  const bool binary = model.x_prior == "binary";
  const Index kinds = binary ? 3 : 2;
  std::vector<double> mean(seen.atoms);
  double total = 0;
  for (Index code = 0; code < std::lround(std::pow(kinds, seen.atoms)); ++code) {
    Matrix x(seen.atoms, 1);
    Matrix free(seen.y.rows(), seen.atoms);
    Matrix miss(seen.y.rows(), 1);
    double weight = 1;
    for (Index j = 0, rest = code; j < seen.atoms; ++j, rest /= kinds) {
      weight *= rest % kinds == 0 ? 1 - model.rho : model.rho / static_cast<double>(kinds - 1);
      if (rest % kinds == 0) continue;
      x(j, 0) = binary ? (rest % kinds == 1 ? 1 : -1) : model.x_mean;
      for (Index i = 0; i < miss.rows(); ++i) {
        const double f = std::isnan(seen.y(i, sample)) ? 0 : seen.f_copy(i, j) / std::sqrt(seen.atoms);
        miss(i, 0) -= f * x(j, 0);
        free(i, j) = binary ? 0 : f;
      }
    }
    Matrix covariance = product(whole(free), whole(free).t());
    for (Index i = 0; i < miss.rows(); ++i) {
      covariance(i, i) += model.delta;
      miss(i, 0) += std::isnan(seen.y(i, sample)) ? 0 : seen.y(i, sample);
    }
    const Matrix pull = product(whole(matrix_power(covariance, -1)), whole(miss));
    for (const double value : eigen_symmetric(covariance).values) weight /= std::sqrt(value);
    weight *= std::exp(-dot(miss.values(), pull.values()) / 2);
    multiply(1, whole(free).t(), whole(pull), 1, x.data());
    add_scaled(weight, x.values(), mean);
    total += weight;
  }
  rescale(1 / total, mean);
  return mean;
}

double mean_power(const Matrix& m, int power) {
  double sum = 0;
  for (const double entry : m.values()) sum += std::pow(entry, power);
  return sum / static_cast<double>(m.size());
}

/// The average of a Gaussian chain in which each entry keeps this share of itself from one step to the next.
gibbs::Average autoregression(const std::vector<double>& kept, int steps) {
  const Random random(1, "autoregression");
  Matrix state(std::ssize(kept), 1);
  Matrix fresh = state;
  random.normal(0, state.values());
  gibbs::Average average;
  for (int step = 1; step <= steps; ++step) {
    random.normal(step, fresh.values());
    for (Index i = 0; i < state.rows(); ++i) {
      state(i, 0) = kept[i] * state(i, 0) + std::sqrt(1 - kept[i] * kept[i]) * fresh(i, 0);
    }
    average.add(state);
    if (step == steps / 4 || step == steps / 2 || step == steps) average.compare_halves();
  }
  return average;
}

TrialResult gibbs_trial(const std::string& model, Index atoms, Start start, const Assignments& settings = {}) {
  return run_trial(model_of(model), {.atoms = atoms}, algorithm_of("gibbs", settings), {.start = start});
}

}  // namespace

BOOST_AUTO_TEST_SUITE(gibbs_sampling)

BOOST_AUTO_TEST_CASE(the_mean_matches_exact_enumeration) {
  for (const std::string keys : {"rho=0.3", "rho=0.4 x_mean=0.7 observed=0.7", "rho=1", "rho=0.5 x_prior=binary",
                                 "rho=1 x_prior=binary observed=0.7"}) {
    BOOST_TEST_INFO_SCOPE(keys);
    const Observation seen = instance_of("alpha=0.8 pi=0.8 delta=0.1 eta=0 " + keys, 5).seen;
    const Matrix mean = run_algorithm(seen, algorithm_of("gibbs", {{"steps", 1e5}, {"tolerance", 0.0}}), 1).estimate.x;
    for (Index p = 0; p < mean.cols(); ++p) {
      // Variances are under 1 and times under 10 sweeps, so a standard error is at most 0.01.
      BOOST_TEST(squared_distance(mean.col(p), enumerated_mean(seen, p)) / 5 < 0.02 * 0.02);
    }
  }
}

// Geweke (2004): a sweep given Y, and a new Y given the factors, in turn leave the prior as it is.
BOOST_AUTO_TEST_CASE(sweeps_and_fresh_data_keep_the_joint_law) {
  struct Case {
    std::string law;
    double rho;
    double x_mean;
    double f_mean;  ///< as a copy of F would give
    double f_variance;
    bool masked;
  };
  constexpr Index kRows = 2;
  constexpr Index kAtoms = 3;
  constexpr Index kSamples = 4;
  constexpr int kBatches = 60;
  constexpr int kBatch = 500;
  constexpr double kDelta = 0.5;
  for (const Case& c : {Case{"gaussian", 0.4, 0, 0, 1, false}, Case{"gaussian", 0.6, 0.5, 0.6, 0.64, true},
                        Case{"gaussian", 1, 0, 0, 1, false}, Case{"binary", 0.5, 0, 0, 1, true}}) {
    BOOST_TEST_INFO_SCOPE(c.law << " rho " << c.rho);
    Matrix y(kRows, kSamples);
    const gibbs::Target target{y, {Matrix(kRows, kAtoms, c.f_mean), c.f_variance}, Prior(c.law, c.rho, c.x_mean)};
    const double f_square = c.f_mean * c.f_mean + c.f_variance;
    const double x_square = c.rho * (1 + c.x_mean * c.x_mean);
    const double z_square = f_square * x_square + (kAtoms - 1) * std::pow(c.f_mean * c.rho * c.x_mean, 2);
    const double f_fourth = 3 * f_square * f_square - 2 * std::pow(c.f_mean, 4);
    const double seen_share = c.masked ? 0.75 : 1;
    const std::vector expected{c.f_mean, f_square,  f_fourth, c.rho * c.x_mean,
                               x_square, 1 - c.rho, z_square, kDelta * seen_share};

    gibbs::State state{Matrix(kRows, kAtoms, 1), Matrix(kAtoms, kSamples, 1),
                       Matrix(kRows, kSamples, std::sqrt(kAtoms))};
    std::vector<SampleMean> means(expected.size());
    std::uint64_t step = 0;
    for (int batch = -1; batch < kBatches; ++batch) {
      std::vector<double> sums(expected.size());
      for (int k = 0; k < kBatch; ++k) {
        Random(2, "noise").normal(++step, y.values());
        rescale(std::sqrt(kDelta), y.values());
        add_scaled(1, state.z.values(), y.values());
        if (c.masked) y(0, 0) = y(1, 2) = kNaN;
        gibbs::Chain chain(target, state.f, state.x, step);
        if (!chain.sweep(kDelta)) BOOST_FAIL("a covariance could not be factored");
        state = chain.state();
        const double zeros = static_cast<double>(std::ranges::count(state.x.values(), 0.0)) / (kAtoms * kSamples);
        const Matrix z = product(whole(state.f), whole(state.x), 1 / std::sqrt(kAtoms));
        const std::vector found{mean_power(state.f, 1), mean_square(state.f),       mean_power(state.f, 4),
                                mean_power(state.x, 1), mean_square(state.x),       zeros,
                                mean_square(z),         mean_square(state.residual)};
        add_scaled(1.0 / kBatch, found, sums);
      }
      for (std::size_t k = 0; batch >= 0 && k < sums.size(); ++k) means[k].add(sums[k]);
    }
    for (std::size_t k = 0; k < expected.size(); ++k) {
      BOOST_TEST_INFO_SCOPE("statistic " << k);
      means[k].check(expected[k]);
    }
  }
}

BOOST_AUTO_TEST_CASE(gaussian_factors_give_the_error_of_the_rie) {
  const std::string model = "alpha=2 pi=4 delta=0.2";
  for (const Start start : {Start::informed, Start::blind}) {
    const TrialResult result = gibbs_trial(model, 64, start, {{"steps", 1000.0}});
    BOOST_TEST((result.outcome == Outcome::converged));
    BOOST_TEST(result.score.mse.z == rie_mse_z(model_of(model)), tolerance(0.03));
    BOOST_TEST((std::isnan(result.score.mse.f) && std::isnan(result.score.mse.x)));
  }
}

BOOST_AUTO_TEST_CASE(a_known_matrix_gives_the_predicted_mmse) {
  for (const std::string prior : {"gaussian", "binary"}) {
    const std::string model = "alpha=0.5 pi=1 rho=0.2 delta=0.1 eta=0 x_prior=" + prior;
    const TrialResult result = gibbs_trial(model, 256, Start::informed);
    BOOST_TEST((result.outcome == Outcome::converged));
    BOOST_TEST(result.score.mse.x == predict(model_of(model)).mmse.x, tolerance(0.05));
  }
}

BOOST_AUTO_TEST_CASE(the_autocorrelation_time_is_that_of_an_autoregression) {
  const gibbs::Average average = autoregression(std::vector(1000, 0.8), 1024);
  BOOST_TEST(average.time() == (1 + 0.8) / (1 - 0.8), tolerance(0.15));
  BOOST_TEST(average.mixed(0.02));
  BOOST_TEST(!average.mixed(0.005));
}

BOOST_AUTO_TEST_CASE(a_slow_mode_among_fast_ones_is_unmixed) {
  // Half of the variance is in modes that have covered 2% of it, so the time still looks short.
  std::vector kept(1000, 0.0);
  kept.resize(2000, 1 - 2e-5);
  const gibbs::Average average = autoregression(kept, 1024);
  BOOST_TEST(average.time() < 0.02 * 1024);
  BOOST_TEST(!average.mixed(0.02));
}

BOOST_AUTO_TEST_CASE(an_unmixed_chain_runs_out_of_steps) {
  const Assignments settings{{"steps", 600.0}};
  // Too few samples to fix the atoms, which creep away from the truth.
  const std::string few = "alpha=0.5 pi=1 rho=0.2 delta=1e-6";
  const TrialResult creeping = gibbs_trial(few, 32, Start::informed, settings);
  BOOST_TEST((creeping.outcome == Outcome::out_of_steps));
  BOOST_TEST(creeping.autocorrelation_time >
             2 * gibbs_trial(few, 32, Start::informed, {{"steps", 150.0}}).autocorrelation_time);
  // Far too few rows to fix X, but no single entry can change.
  const TrialResult frozen = gibbs_trial("alpha=0.1 delta=1e-5 eta=0 x_prior=binary", 64, Start::informed, settings);
  BOOST_TEST((frozen.outcome == Outcome::out_of_steps));
  BOOST_TEST(std::isinf(frozen.autocorrelation_time));
  // Cooled too fast to find the atoms.
  const TrialResult caught = gibbs_trial("alpha=0.5 pi=4 rho=0.2 delta=1e-4", 32, Start::blind, settings);
  BOOST_TEST(caught.score.mse.f > 0.1);
  BOOST_TEST((caught.outcome == Outcome::out_of_steps));
}

BOOST_AUTO_TEST_CASE(little_noise_does_not_slow_a_chain_whose_atoms_are_fixed_by_the_data) {
  const TrialResult result = gibbs_trial("alpha=2 pi=8 rho=0.1 delta=1e-10", 32, Start::informed);
  BOOST_TEST((result.outcome == Outcome::converged));
  BOOST_TEST(result.autocorrelation_time < 5);
  // The noise is left in one direction for each unknown: N R + rho R P, less the R scales, out of N P.
  BOOST_TEST(result.score.mse.z / 1e-10 == (64 * 32 + 0.1 * 32 * 256 - 32) / (64 * 256), tolerance(0.1));
}

BOOST_AUTO_TEST_CASE(a_blind_chain_finds_the_mean_that_an_informed_one_does) {
  const std::string model = "alpha=1 pi=8 rho=0.15 delta=1e-3";
  const Errors blind = gibbs_trial(model, 32, Start::blind).score.mse;
  const Errors informed = gibbs_trial(model, 32, Start::informed).score.mse;
  BOOST_TEST(blind.f == informed.f, tolerance(0.05));
  BOOST_TEST(blind.z == informed.z, tolerance(0.05));
}

BOOST_AUTO_TEST_CASE(other_models_are_refused_with_the_key_at_fault) {
  const auto reason = [](const std::string& keys) {
    return objection(algorithm_of("gibbs"), model_of("alpha=1 pi=2 rho=0.3 " + keys), Start::informed).value_or("");
  };
  for (const std::string setting : {"activation=sign", "x_prior=laplace", "x_prior=exponential", "f_prior=binary",
                                    "f_rho=0.5", "outlier_share=0.1"}) {
    BOOST_TEST(reason("delta=0.1 " + setting).find(setting.substr(0, setting.find('='))) != std::string::npos);
  }
  BOOST_TEST(reason("delta=0").find("delta") != std::string::npos);
  BOOST_TEST(reason("delta=0.1 layer2.width=2").find("layer") != std::string::npos);
  BOOST_TEST(reason("delta=0.1 x_prior=binary eta=1 observed=0.5").empty());
}

BOOST_AUTO_TEST_SUITE_END()
