#include <boost/test/unit_test.hpp>
#include <cmath>

#include "learn/beliefs.hpp"
#include "learn/planting.hpp"
#include "numerics/linalg.hpp"
#include "numerics/products.hpp"
#include "theory/student/prediction.hpp"

using namespace spinodal;
using namespace spinodal::testing;

namespace {

/// Minimises |y - F x / sqrt(R)|^2 / 2 + l1 |x| + l2 |x|^2 / 2 for each sample, one coordinate after another.
Matrix coordinate_descent(const Instance& instance, double l1, double l2) {
  const Matrix& f = instance.truth.f;
  const auto atoms = static_cast<double>(f.cols());
  Matrix gram = product(whole(f).t(), whole(f), 1 / atoms);
  Matrix pull = product(whole(f).t(), whole(instance.seen.y), 1 / std::sqrt(atoms));
  Matrix x(f.cols(), pull.cols());
  for (Index j = 0; j < x.cols(); ++j) {
    for (double moved = 1; moved > 1e-9;) {
      moved = 0;
      for (Index k = 0; k < x.rows(); ++k) {
        const double field = pull(k, j) + gram(k, k) * x(k, j);
        const double step = std::copysign(std::max(std::abs(field) - l1, 0.0), field) / (gram(k, k) + l2) - x(k, j);
        if (step != 0) multiply(-step, columns(gram, k, 1), whole(Matrix(1, 1, 1.0)), 1, &pull(0, j));
        x(k, j) += step;
        moved = std::max(moved, std::abs(step));
      }
    }
  }
  return x;
}

TrialResult trial(const std::string& model, Index atoms, const Algorithm& algorithm, Start start = Start::blind) {
  return run_trial(model_of(model), {.atoms = atoms}, algorithm, {.start = start});
}

constexpr const char* kSensing = "eta=0 alpha=0.5 rho=0.2 delta=0.01 ";

}  // namespace

BOOST_AUTO_TEST_SUITE(mismatched_student)

BOOST_AUTO_TEST_CASE(amp_and_the_prediction_agree_with_a_direct_minimiser) {
  for (const auto& [l1, l2] : {std::pair(0.05, 0.0), {0.0, 0.3}, {0.05, 0.1}}) {
    const Parameters model = model_of(
        "eta=0 alpha=0.5 rho=0.1 delta=0.01 pi=0.25 student.delta=1 student.beta=inf student.l1=" + to_text(l1) +
        " student.l2=" + to_text(l2));
    const Instance instance = plant(model, {.atoms = 512});
    const Matrix least = coordinate_descent(instance, l1, l2);
    const Learned learned = run_algorithm(instance.seen, algorithm_of("amp", {{"tolerance", 1e-12}}), 1);
    BOOST_TEST(relative_distance(learned.estimate.x, least) < 1e-3);
    const double error =
        squared_distance(least.values(), instance.truth.x.values()) / static_cast<double>(least.size());
    BOOST_TEST(error == student_state(model, false).errors.x, boost::test_tools::tolerance(0.06));
  }
}

/// 130,000 entries of X leave a statistical error of about 1.5%; their one matrix and its size add a few more.
BOOST_AUTO_TEST_CASE(amp_comes_to_rest_at_the_prediction_for_a_known_matrix) {
  for (const std::string text :
       {"alpha=0.5 rho=0.2 delta=0.01 eta=0 student.rho=0.4 student.delta=0.05 student.x_variance=2",
        "alpha=0.6 rho=0.2 delta=0.01 eta=0.05 student.eta=0 student.delta=0.03",
        "alpha=0.7 rho=0.2 delta=0.01 eta=0 observed=0.8 student.delta=0.05 student.beta=1.5",
        "alpha=0.5 rho=0.1 delta=0.01 eta=0 student.delta=1 student.l1=0.05 student.beta=200",
        "alpha=0.8 rho=1 delta=0.1 eta=0 x_prior=binary student.x_prior=spherical student.beta=3",
        "alpha=2 rho=0.2 delta=0.05 eta=0 activation=sign student.rho=0.4 student.delta=0.01",
        "alpha=.8 rho=.2 delta=.02 eta=0 x_prior=binary student.x_prior=gaussian student.learn=rho,delta,x_variance"}) {
    BOOST_TEST_INFO_SCOPE(text);
    const TrialResult result = trial(text + " pi=0.03125", 2048, algorithm_of("amp"));
    const Errors predicted = student_state(model_of(text + " pi=1"), false).errors;
    BOOST_TEST((result.outcome == Outcome::converged));
    BOOST_TEST(result.score.mse.x == predicted.x, boost::test_tools::tolerance(0.08));
    BOOST_TEST(result.score.mse.z == predicted.z, boost::test_tools::tolerance(0.08));
  }
}

BOOST_AUTO_TEST_CASE(amp_finds_a_ground_state_of_signs) {
  const std::string text =
      "activation=sign alpha=3 delta=0.1 eta=0 pi=0.125 student.delta=1 student.l2=1 student.beta=inf";
  const TrialResult result = trial(text, 256, algorithm_of("amp"));
  BOOST_TEST((result.outcome == Outcome::converged));
  BOOST_TEST(result.score.mse.x == 0.2554593281, boost::test_tools::tolerance(0.08));
}

/// With F unknown the equations are an approximation.
BOOST_AUTO_TEST_CASE(amp_is_near_the_prediction_for_an_unknown_matrix) {
  const std::string calibration =
      "alpha=0.5 rho=0.2 delta=0.01 pi=4 eta=0.05 student.eta=0.02 student.rho=0.3 student.delta=0.02";
  const Errors found = trial(calibration, 256, algorithm_of("amp")).score.mse;
  BOOST_TEST(found.x == 0.04480826021, boost::test_tools::tolerance(0.15));
  BOOST_TEST(found.f == 0.03818382216, boost::test_tools::tolerance(0.15));

  const std::string l1 =
      "alpha=1 rho=0.2 delta=0.01 pi=4 student.delta=1 student.l1=0.1 student.beta=inf student.f_prior=spherical";
  const TrialResult result = trial(l1, 128, algorithm_of("amp", {{"steps", 300.0}}), Start::informed);
  BOOST_TEST(result.score.mse.z == student_state(model_of(l1), true).errors.z, boost::test_tools::tolerance(0.15));
  BOOST_TEST(objection(algorithm_of("amp"), model_of(l1), Start::blind).value_or("").find("informed") !=
             std::string::npos);
}

BOOST_AUTO_TEST_CASE(asp_comes_to_rest_where_amp_does_not) {
  const std::string text = kSensing + std::string("pi=0.002 student.rho=0.1 student.delta=0.002 student.parisi=0.15");
  const Assignments settings{{"steps", 300.0}};
  BOOST_TEST((trial(text, 2048, algorithm_of("amp", settings)).outcome == Outcome::out_of_steps));
  const TrialResult result = trial(text, 2048, algorithm_of("asp", settings));
  BOOST_TEST((result.outcome == Outcome::converged));
  BOOST_TEST(result.score.mse.x == student_state(model_of(text), false).errors.x, boost::test_tools::tolerance(0.2));
}

BOOST_AUTO_TEST_CASE(a_variant_goes_on_top_of_the_student_and_other_algorithms_ignore_it) {
  const Parameters teacher = model_of(kSensing + std::string("student.rho=0.1 student.delta=0.5 student.parisi=0.3"));
  const Algorithm variant = algorithm_of("amp", {}, {{"rho", 0.4}});
  BOOST_TEST((as_student(variant, teacher)->student == Assignments{{"rho", 0.4}, {"delta", 0.5}, {"beta", 1.0}}));
  BOOST_TEST(as_student(algorithm_of("asp"), teacher)->student.contains("parisi"));
  BOOST_TEST(believed_model(algorithm_of("gibbs"), teacher).rho == 0.2);
  BOOST_TEST(!as_student(algorithm_of("amp-full"), teacher));

  const Parameters alone = model_of(kSensing);
  BOOST_TEST(as_student(variant, alone)->student.contains("rho"));
  BOOST_TEST(believed_model(variant, alone).student.empty());
  const Algorithm robust = algorithm_of("amp", {}, {{"outlier_share", 0.1}});
  BOOST_TEST((!as_student(robust, alone) && !objection(robust, alone, Start::blind)));
  BOOST_TEST(objection(robust, teacher, Start::blind).value_or("").find("outlier_share") != std::string::npos);
  BOOST_TEST(objection(algorithm_of("asp"), alone, Start::blind).value_or("").find("parisi") != std::string::npos);
  BOOST_TEST(plant(teacher, {.atoms = 8}).seen.y.values()[0] == plant(alone, {.atoms = 8}).seen.y.values()[0]);
}

BOOST_AUTO_TEST_SUITE_END()
