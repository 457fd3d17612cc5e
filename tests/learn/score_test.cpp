#include "spinodal/score.hpp"

#include <algorithm>
#include <boost/test/unit_test.hpp>
#include <cmath>
#include <numeric>

#include "learn/planting.hpp"
#include "numerics/assignment.hpp"
#include "numerics/products.hpp"
#include "numerics/vectors.hpp"
#include "spinodal/error.hpp"

using namespace spinodal;
using namespace spinodal::testing;
using boost::test_tools::tolerance;

namespace {

constexpr double kRounding = 1e-28;

Estimate the_truth(const Instance& instance) {
  return {.f = instance.truth.f, .x = instance.truth.x, .inner_f = instance.truth.inner_f};
}

double any_scale(Index j) { return (j % 3 == 0 ? -1 : 1) * (0.2 + static_cast<double>(j % 7)); }
double positive_scale(Index j) { return std::abs(any_scale(j)); }
double any_sign(Index j) { return j % 3 == 0 ? -1 : 1; }

/// Moves each unit between two factors five places on and rescales it, leaving their product as it was.
void disguise(Matrix& outer, Matrix& inner, double (*factor)(Index)) {
  const Matrix old_outer = outer;
  const Matrix old_inner = inner;
  for (Index j = 0; j < outer.cols(); ++j) {
    const Index from = (j + 5) % outer.cols();
    for (Index i = 0; i < outer.rows(); ++i) outer(i, j) = old_outer(i, from) * factor(j);
    for (Index p = 0; p < inner.cols(); ++p) inner(j, p) = old_inner(from, p) / factor(j);
  }
}

void flip_rows(Matrix& m) {
  for (Index i = 0; i < m.size(); ++i) m.data()[i] *= any_sign(i % m.rows());
}

void flip_columns(Matrix& m) {
  for (Index j = 0; j < m.cols(); ++j) rescale(any_sign(j), m.col(j));
}

Matrix with_noise(Matrix m, double deviation) {
  std::vector<double> noise(m.size());
  Random(1, "noise").normal(0, noise);
  add_scaled(deviation, noise, m.values());
  return m;
}

double worst(const Errors& errors) {
  return std::accumulate(errors.inner_f.begin(), errors.inner_f.end(), errors.x + errors.f + errors.z);
}

}  // namespace

BOOST_AUTO_TEST_SUITE(scoring)

BOOST_AUTO_TEST_CASE(assignment_is_the_best_of_all_permutations) {
  for (Index trial = 0; trial < 60; ++trial) {
    const Index size = 1 + trial % 6;
    Matrix gain(size, size);
    Random(2, "gain").uniform(trial, gain.values());
    // Half of the matrices are full of ties.
    for (double& entry : gain.values()) entry = trial % 12 < 6 ? entry : std::round(2 * entry);
    const auto total = [&](const std::vector<Index>& rows) {
      double sum = 0;
      for (Index j = 0; j < size; ++j) sum += gain(rows[j], j);
      return sum;
    };
    std::vector<Index> rows(size);
    std::iota(rows.begin(), rows.end(), 0);
    const std::vector<Index> found = best_assignment(gain);
    BOOST_TEST(std::ranges::is_permutation(found, rows));
    double best = total(rows);
    while (std::ranges::next_permutation(rows).found) best = std::max(best, total(rows));
    BOOST_TEST(total(found) == best, tolerance(1e-12));
  }
}

BOOST_AUTO_TEST_CASE(order_sign_and_scale_of_atoms_are_free_without_a_copy) {
  for (const std::string priors : {"", "x_prior=exponential", "x_prior=binary f_prior=binary"}) {
    const Instance instance = instance_of("alpha=1 pi=10 rho=0.3 delta=0.1 " + priors, 32);
    Estimate estimate = the_truth(instance);
    disguise(estimate.f, estimate.x, any_scale);
    BOOST_TEST(worst(score(instance, estimate).mse) < kRounding);
    BOOST_TEST(score(instance, estimate).recovered == 1);
    BOOST_TEST(score(instance, {.x = estimate.x}).mse.x < kRounding);
    disguise(estimate.f, estimate.x, [](Index j) { return j % 2 == 0 ? 1e200 : 1e-200; });
    BOOST_TEST(worst(score(instance, estimate).mse) < kRounding);
  }
}

BOOST_AUTO_TEST_CASE(nothing_is_free_with_a_copy) {
  const Instance instance = instance_of("alpha=1 pi=4 rho=0.3 delta=0.1 eta=5", 32);
  Estimate estimate = the_truth(instance);
  rescale(-2, estimate.f.values());
  rescale(-0.5, estimate.x.values());
  const Errors errors = score(instance, estimate).mse;
  BOOST_TEST(errors.f == 9 * mean_square(instance.truth.f), tolerance(1e-12));
  BOOST_TEST(errors.x == 2.25 * mean_square(instance.truth.x), tolerance(1e-12));
  BOOST_TEST(errors.z < kRounding);
  disguise(estimate.f, estimate.x, any_sign);
  BOOST_TEST(score(instance, estimate).recovered == 0);
}

BOOST_AUTO_TEST_CASE(noise_gives_the_error_of_the_best_rescaling_at_any_size) {
  const Instance instance = instance_of("alpha=4 pi=8 rho=0.5 delta=0", 64);
  for (const double variance : {0.25, 1e-20}) {
    const double deviation = std::sqrt(variance);
    const Score got =
        score(instance, {with_noise(instance.truth.f, deviation), with_noise(instance.truth.x, deviation)});
    BOOST_TEST(got.mse.f / variance == 1 / (1 + variance), tolerance(0.04));
    BOOST_TEST(got.mse.x / variance == 0.5 / (0.5 + variance), tolerance(0.04));
    BOOST_TEST(got.recovered == (variance < 0.01 ? 1 : 0));
  }
}

BOOST_AUTO_TEST_CASE(the_estimate_zero_has_the_second_moments_as_errors) {
  const Instance instance = instance_of("alpha=1 pi=10 rho=0.3 delta=0", 32);
  const Errors errors = score(instance, {Matrix(32, 32), Matrix(32, 320)}).mse;
  BOOST_TEST(errors.f == mean_square(instance.truth.f), tolerance(1e-12));
  BOOST_TEST(errors.x == mean_square(instance.truth.x), tolerance(1e-12));
  BOOST_TEST(errors.z == mean_square(instance.seen.y), tolerance(1e-12));
}

BOOST_AUTO_TEST_CASE(unseen_entries_have_their_own_error) {
  const Instance instance = instance_of("alpha=1 pi=20 rho=0.3 delta=0 observed=0.7", 32);
  Matrix z = product(whole(instance.truth.f), whole(instance.truth.x), 1 / std::sqrt(32.0));
  double unseen = 0;
  for (Index i = 0; i < z.size(); ++i) {
    if (!std::isnan(instance.seen.y.data()[i])) continue;
    z.data()[i] += 3;
    unseen += 1;
  }
  const Score got = score(instance, {.z = z});
  BOOST_TEST(got.mse_z_unseen == 9, tolerance(1e-12));
  BOOST_TEST(got.mse.z == 9 * unseen / static_cast<double>(z.size()), tolerance(1e-12));
  BOOST_TEST((std::isnan(got.mse.x) && std::isnan(got.mse.f) && std::isnan(got.recovered)));
}

BOOST_AUTO_TEST_CASE(two_gaussian_priors_leave_only_z_unless_informed) {
  const Instance instance = instance_of("alpha=2 pi=2 delta=0.1", 16);
  const Score blind = score(instance, the_truth(instance));
  BOOST_TEST((std::isnan(blind.mse.x) && std::isnan(blind.mse.f) && std::isnan(blind.recovered)));
  BOOST_TEST(blind.mse.z < kRounding);
  BOOST_TEST(std::isnan(blind.mse_z_unseen));
  BOOST_TEST(worst(score(instance, the_truth(instance), {.informed = true}).mse) < kRounding);
}

BOOST_AUTO_TEST_CASE(absolute_value_frees_the_sign_of_a_sample_only_if_x_is_symmetric) {
  for (const bool symmetric : {true, false}) {
    const std::string prior = symmetric ? "" : "x_prior=exponential";
    const Instance instance = instance_of("alpha=2 pi=3 delta=0 eta=0 activation=abs " + prior, 32);
    Estimate estimate = the_truth(instance);
    flip_columns(estimate.x);
    const Errors errors = score(instance, estimate).mse;
    BOOST_TEST((symmetric ? worst(errors) < kRounding : std::min(errors.x, errors.z) > 1));
  }
}

BOOST_AUTO_TEST_CASE(absolute_value_frees_the_sign_of_a_row_without_a_copy) {
  for (const bool symmetric : {true, false}) {
    const std::string priors = symmetric ? "f_prior=binary" : "x_mean=1";
    const Instance instance = instance_of("alpha=2 pi=20 rho=0.3 delta=0 activation=abs " + priors, 32);
    Estimate estimate = the_truth(instance);
    disguise(estimate.f, estimate.x, any_scale);
    flip_rows(estimate.f);
    if (symmetric) flip_columns(estimate.x);
    BOOST_TEST(worst(score(instance, estimate).mse) < kRounding);
    BOOST_TEST(score(instance, {.x = estimate.x}).mse.x < kRounding);
  }
}

BOOST_AUTO_TEST_CASE(hidden_units_have_only_the_freedom_of_their_activation) {
  struct Case {
    std::string keys;
    double (*factor)(Index);
    bool free;
  };
  for (const Case& c :
       {Case{"layer2.activation=sign", any_sign, true}, Case{"layer2.activation=sign", any_scale, false},
        Case{"layer2.activation=relu", positive_scale, true}, Case{"layer2.activation=relu", any_sign, false},
        Case{"layer2.activation=linear", any_scale, true}, Case{"layer2.activation=abs", positive_scale, true},
        Case{"layer2.activation=sign eta=1", any_sign, false}}) {
    BOOST_TEST_INFO_SCOPE(c.keys);
    const Instance instance = instance_of("alpha=3 pi=5 rho=0.3 delta=0 layer2.width=2 " + c.keys, 16);
    Estimate estimate = the_truth(instance);
    disguise(estimate.f, estimate.inner_f[0], c.factor);
    disguise(estimate.inner_f[0], estimate.x, positive_scale);
    if (c.keys.ends_with("abs")) flip_rows(estimate.inner_f[0]);
    if (c.keys.ends_with("sign")) estimate.z = instance.seen.y;  // rounding could flip a hidden unit
    const Errors errors = score(instance, estimate, {.informed = true}).mse;
    BOOST_TEST((c.free ? worst(errors) < kRounding : errors.f > 0.1));
    BOOST_TEST(errors.x < kRounding);
  }
}

BOOST_AUTO_TEST_CASE(an_estimate_that_is_not_finite_has_no_score) {
  const Instance instance = instance_of("alpha=1 pi=2 rho=0.3 delta=0", 16);
  for (const double fault : {kNaN, kInfinity, 1e300}) {
    Estimate estimate = the_truth(instance);
    estimate.x(3, 4) = fault;
    const Score got = score(instance, estimate);
    BOOST_TEST(got.diverged);
    BOOST_TEST((std::isnan(got.mse.f) && std::isnan(got.mse.x) && std::isnan(got.mse.z) && std::isnan(got.recovered)));
  }
}

BOOST_AUTO_TEST_CASE(a_wrong_shape_is_refused_with_the_right_one) {
  const Instance instance = instance_of("alpha=0.5 pi=2 rho=0.3 delta=0", 16);
  BOOST_CHECK_EXCEPTION(score(instance, {.f = Matrix(16, 8)}), InputError, [](const InputError& error) {
    return std::string(error.what()).ends_with("needs 8 x 16; transpose it");
  });
}

BOOST_AUTO_TEST_SUITE_END()
