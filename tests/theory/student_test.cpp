// The reference values were computed by a separate solver in Python; the published ones are credited where they stand.

#include <boost/test/unit_test.hpp>
#include <numbers>

#include "model/model.hpp"
#include "model/student/keys.hpp"
#include "numerics/roots.hpp"
#include "theory/expect.hpp"
#include "theory/student/equations.hpp"
#include "theory/student/l1.hpp"
#include "theory/student/prediction.hpp"
#include "theory/student/thresholds.hpp"

using namespace spinodal;

namespace {

/// Compressed sensing, but for these words. One that begins with a dot is the student's.
Parameters sensing(const std::string& text) {
  std::istringstream stream(text);
  std::vector<std::string> words;
  for (std::string word; stream >> word;) words.push_back(word.front() == '.' ? "student" + word : word);
  return validated(with({.alpha = 0.5, .rho = 0.2, .delta = 0.01, .eta = 0}, parse_assignments(words)));
}

StudentState blind(const std::string& text) { return student_state(sensing(text), false); }

StudentThresholds along(const std::string& key, const std::string& text) {
  StudentThresholds found = student_thresholds(sensing(text), key);
  BOOST_TEST(found.failure == "");
  return found;
}

double cdf(double x) { return std::erfc(-x / std::numbers::sqrt2) / 2; }
double pdf(double x) { return std::exp(-x * x / 2) / std::sqrt(2 * std::numbers::pi); }

constexpr const char* kStorage = "activation=sign delta=inf rho=1 .delta=0 ";

}  // namespace

BOOST_AUTO_TEST_SUITE(mismatched_student)

BOOST_AUTO_TEST_CASE(the_reference_values_hold) {
  const auto row = [](const std::string& text, double error, double replicon, bool informed = false) {
    BOOST_TEST_INFO_SCOPE(text);
    StudentState found = student_state(sensing(text), informed);
    expect_close(found.errors.x, error, 1e-8);
    expect_close(found.replicon, replicon, 1e-8);
    return found;
  };
  BOOST_TEST(row(".rho=0.1 .delta=0.002", 0.05195115088, 1.304581245).unstable);
  const StudentState broken = row(".rho=0.1 .delta=0.002 .parisi=0.3", 0.03085072142, 0.8163055774);
  expect_close({broken.replicon_within, broken.complexity}, {1.272326633, 0.001060681141}, 1e-8);
  BOOST_TEST(broken.unstable);
  expect_close(row("alpha=0.6 pi=1 eta=0.05 .eta=0 .delta=0.03", 0.03234055069, 0.4713422315).errors.z, 0.01180862498,
               1e-8);
  const std::string lasso = "rho=0.1 .delta=1 .l1=0.05 ";
  expect_close(row(lasso + ".beta=inf", 0.01206770952, 0.5945540065).free_entropy, -0.004986936887, 1e-8);
  expect_close(row(lasso + ".beta=200", 0.01869029101, 0.3381255056).free_entropy, -0.01320279450, 1e-8);
  expect_close(row("rho=0.1 .delta=1 .l0=0.04 .l2=0.01 .beta=inf", 0.009834211546, kInfinity).response_x, 0.5413291113,
               1e-8);
  expect_close(row("activation=sign alpha=2 delta=0.05 .rho=0.4 .delta=0.01", 0.06430554952, 0.4764609662).errors.z,
               0.05084424445, 1e-8);
  const StudentState probit =
      row("activation=sign alpha=3 rho=1 delta=0.1 .delta=1 .l2=1 .beta=inf", 0.2554593281, 0.09643315237);
  expect_close(probit.free_entropy, -1.270104884, 1e-8);
  BOOST_TEST(!probit.unstable);
  expect_close(row("pi=4 eta=0.05 .eta=0.02 .rho=0.3 .delta=0.02", 0.04480826021, 0.5217082403).errors.f, 0.03818382216,
               1e-8);
  expect_close(row("pi=6 eta=inf .rho=0.3 .delta=0.02", 0.07397936877, 0.6024359167).errors.f, 0.1442576525, 1e-8);
  const StudentState dictionary =
      row("alpha=1 pi=4 eta=inf .delta=1 .l1=0.1 .beta=inf .f_prior=spherical", 0.01483835779, 0.6042816961, true);
  expect_close({dictionary.errors.f, dictionary.free_entropy}, {0.04114024544, -0.06721753777}, 1e-8);
  const StudentState em = row("x_prior=binary alpha=0.8 delta=0.02 .x_prior=gaussian .learn=rho,delta,x_variance",
                              0.01784273134, 0.5188356725);
  expect_close({em.learned_rho, em.learned_x_variance, em.learned_delta}, {0.3768269443, 0.5458003096, 0.01432773717},
               1e-8);
  expect_close(along("student.delta", ".rho=0.1").rsb, {0.005873128295}, 1e-8);
}

BOOST_AUTO_TEST_CASE(a_matched_student_is_bayes_optimal) {
  Dice dice("matched students");
  for (int round = 0; round < rounds(150); ++round) {
    Parameters p = random_model(dice);
    p.x_prior = dice.pick(std::array{"gaussian", "gaussian", "binary", "laplace"});
    p.activation = dice.pick(std::array{"linear", "linear", "sign"});
    p.x_mean = p.outlier_share = 0;
    BOOST_TEST_INFO_SCOPE(describe(p));
    const Prediction optimal = predict(p);
    const StudentPrediction found = predict_student(p);
    BOOST_TEST(found.failure == "");
    const Errors power = second_moments(p);
    for (const auto& [state, errors] : {std::pair(found.blind, optimal.amp), {found.informed, optimal.informed}}) {
      BOOST_TEST(state.replicon < 1 + 1e-8);
      for (const auto error : {&Errors::x, &Errors::f, &Errors::z}) {
        // A discrete prior's error may be as small as 1e-130, and then has fewer digits.
        const double slack = 1e-8 * std::max(errors.*error, 1e-12 * power.*error);
        BOOST_TEST(std::abs(state.errors.*error - errors.*error) <= slack,
                   state.errors.*error << " is not " << errors.*error);
      }
    }
  }
}

BOOST_AUTO_TEST_CASE(a_matched_student_has_the_gap_in_free_entropy_and_the_thresholds_of_the_optimal_one) {
  for (const char* text :
       {"alpha=0.32 delta=1e-6 .beta=1", "eta=inf pi=3.5 delta=1e-4 .beta=1", "eta=1 pi=3.3 delta=1e-4 .beta=1",
        "activation=sign x_prior=binary rho=1 alpha=1.4 delta=1e-3 .beta=1"}) {
    BOOST_TEST_INFO_SCOPE(text);
    const Parameters optimal = without_student(sensing(text));
    const StudentPrediction found = predict_student(sensing(text));
    BOOST_TEST(found.informed.errors.x < found.blind.errors.x / 2);
    expect_close(found.informed.free_entropy - found.blind.free_entropy, predict(optimal).free_entropy_gap, 1e-7);
    const char* key = optimal.eta == 0 ? "alpha" : "pi";
    expect_close(along(key, text).jumps, {thresholds(optimal, key).amp}, 1e-7);
  }
}

BOOST_AUTO_TEST_CASE(a_wrong_student_ends_where_plain_damped_iteration_does) {
  Dice dice("wrong students");
  int compared = 0;
  for (int round = 0; round < rounds(30); ++round) {
    Parameters p{.alpha = dice.between(0.2, 3), .pi = dice.between(1, 10), .rho = dice.between(0.1, 0.6)};
    p.delta = dice.between(1e-3, 0.3);
    p.eta = dice.pick(std::array{0.0, 0.0, 0.1, kInfinity});
    p.x_prior = dice.pick(std::array{"gaussian", "binary"});
    p.activation = dice.chance(0.2) ? "sign" : "linear";
    p.student = {{"delta", p.delta * dice.between(0.2, 5)}, {"beta", dice.chance(0.5) ? 1 : kInfinity}};
    if (p.student["beta"] == Value(1.0)) {
      p.student["rho"] = p.rho * dice.between(0.3, 1.6);
      p.student["x_prior"] = dice.pick(std::array{"gaussian", "binary"});
    } else {
      p.student["l1"] = dice.between(0.3, 10);
    }
    const bool informed = dice.chance(0.5);
    std::string words = describe(p);
    for (const auto& [name, value] : p.student) words += "student." + name + "=" + to_text(value) + " ";
    BOOST_TEST_INFO_SCOPE(words << (informed ? "informed" : "blind"));
    const student::Equations equations(validated(p));
    student::State state = informed ? equations.informed_start() : equations.blind_start();
    double moved = 1;
    for (int step = 0; step < 6000 && moved > 1e-10; ++step) {
      const student::State next = equations.step(state);
      moved = std::abs(std::log(next.x.error() * next.x.q() * next.x.v / (state.x.error() * state.x.q() * state.x.v)));
      for (const auto factor : {&student::State::x, &student::State::f}) {
        student::Overlaps& now = state.*factor;
        const double q = std::lerp(now.q(), (next.*factor).q(), equations.damping());
        now.gain = std::lerp(now.gain, (next.*factor).gain, equations.damping());
        now.rest = q - now.gain * now.m();
        now.v = std::lerp(now.v, (next.*factor).v, equations.damping());
      }
    }
    if (!(moved <= 1e-10) || state.x.error() < 1e-6) continue;
    ++compared;
    expect_close(student_state(p, informed).errors.x, state.x.error(), 1e-5);
  }
  BOOST_TEST(compared >= rounds(10));
}

/// From the Stieltjes transform of the Marchenko-Pastur law: with G = (F^T F / R + lambda)^-1, the error is
/// lambda^2 Q tr G^2 + delta (tr G - lambda tr G^2).
BOOST_AUTO_TEST_CASE(ridge_regression_has_its_closed_form) {
  for (const double alpha : {0.3, 1.0, 4.0}) {
    for (const double lambda : {1e-3, 0.5, 20.0}) {
      const double b = alpha - 1 + lambda;
      const double root = std::sqrt(b * b + 4 * lambda);
      const double g = (root - b) / (2 * lambda);
      const double g2 = g * (1 + g) / root;
      const StudentState found =
          blind("x_prior=laplace .delta=1 .beta=inf alpha=" + to_text(alpha) + " .l2=" + to_text(lambda));
      expect_close(found.errors.x, lambda * lambda * 0.2 * g2 + 0.01 * (g - lambda * g2), 1e-9);
      expect_close(found.response_x, g, 1e-9);
    }
  }
  // Least squares, in the limit of no assumed noise.
  expect_close(blind("alpha=3 .delta=0 .l2=1 .beta=inf").errors.x, 0.01 / (3 - 1), 1e-9);
}

/// Bayati and Montanari's calibration (arXiv:1008.2581), run backward from a threshold of tau standard deviations.
BOOST_AUTO_TEST_CASE(the_lasso_has_its_closed_form) {
  for (const double tau : {1.0, 1.5, 3.0}) {
    const double alpha = 0.7;
    const double rho = 0.2;
    double error = rho;
    double active = 0;
    double threshold = 0;
    for (int step = 0; step < 2000; ++step) {
      const double noise = (0.01 + error) / alpha;
      threshold = tau * std::sqrt(noise);
      const auto power = [](double t) { return 2 * ((1 + t * t) * cdf(-t) - t * pdf(t)); };
      const double t = threshold / std::sqrt(1 + noise);
      active = 2 * rho * cdf(-t) + 2 * (1 - rho) * cdf(-tau);
      error = rho * (1 - 4 * cdf(-t) + (1 + noise) * power(t)) + (1 - rho) * noise * power(tau);
    }
    const StudentState found = blind("alpha=0.7 .delta=1 .beta=inf .l1=" + to_text(threshold * (alpha - active)));
    expect_close({found.errors.x, found.replicon}, {error, active / alpha}, 1e-9);
  }
}

BOOST_AUTO_TEST_CASE(basis_pursuit_recovers_above_the_donoho_tanner_line) {
  // 0.83129... in Kabashima, Wadayama and Tanaka.
  const std::string pursuit = "rho=0.5 delta=0 .l1=1 .beta=inf";
  expect_close(along("alpha", pursuit).jumps, {0.8312999057}, 1e-9);
  expect_close(along("rho", "alpha=0.8312999057 delta=0 .l1=1 .beta=inf").jumps, {0.5}, 1e-8);
  BOOST_TEST(along("alpha", pursuit).rsb.empty());
  BOOST_TEST(blind(pursuit + " alpha=0.8314").errors.x == 0);
  BOOST_TEST(blind(pursuit + " alpha=0.8312").errors.x > 1e-9);

  // The same line for a dictionary, from the equations at a faint penalty.
  const std::string dictionary = "alpha=1 eta=inf .beta=inf .f_prior=spherical delta=0 ";
  const double pi = 1 / (1 - l1_threshold(0.2));
  expect_close(along("pi", dictionary + "pi=1 .l1=1").jumps, {pi}, 1e-9);
  const auto error = [&](double at) {
    return student_state(sensing(dictionary + ".l1=1e-5 .delta=1 pi=" + to_text(at)), true).errors.x;
  };
  BOOST_TEST(error(1.02 * pi) < 1e-7);
  BOOST_TEST(error(0.98 * pi) > 1e-5);
}

BOOST_AUTO_TEST_CASE(perceptrons_have_their_storage_capacities) {
  // Krauth and Mezard's 0.833 and 1.015; Ding and Sun put the first between 0.833078599 and 0.833078600.
  const StudentThresholds binary = along("alpha", kStorage + std::string(".x_prior=binary"));
  expect_close(binary.zero_entropy, {0.8330785997}, 1e-9);
  expect_close(binary.rsb, {1.014653610}, 1e-8);
  BOOST_TEST(!blind(kStorage + std::string(".x_prior=binary alpha=0.83")).unstable);
  BOOST_TEST(blind(kStorage + std::string(".x_prior=binary alpha=0.84")).unstable);
  // Gardner's 2.
  expect_close(blind(kStorage + std::string(".x_prior=spherical alpha=1.99")).response_x, 0.002619604109, 1e-8);
  BOOST_TEST(blind(kStorage + std::string(".x_prior=spherical alpha=2.01")).absent != "");
}

BOOST_AUTO_TEST_CASE(the_entropy_is_the_slope_of_the_free_entropy) {
  for (const std::string text :
       {".x_prior=binary .delta=0.3", "activation=sign alpha=2 .delta=0.2 .x_prior=laplace", ".x_prior=spherical",
        "pi=4 eta=0.05 .eta=0.02 .l0=1 .l1=1 .l2=0.3", ".rho=0.1 .delta=0.002 .parisi=0.3",
        "activation=sign alpha=2 .delta=0 .rho=0.5 f_prior=binary pi=3 eta=0.2"}) {
    for (const double beta : {1.0, 1.3}) {
      BOOST_TEST_INFO_SCOPE(text << " " << beta);
      const auto at = [&](double value) { return blind(text + " .beta=" + to_text(value)); };
      const double slope = (at(beta + 1e-4).free_entropy - at(beta - 1e-4).free_entropy) / 2e-4;
      expect_close(at(beta).entropy, -beta * beta * slope, 1e-5);
    }
  }
}

BOOST_AUTO_TEST_CASE(one_step_of_breaking_holds_the_symmetric_solution) {
  for (const std::string text : {".rho=0.1 .delta=0.002", "eta=0.02 pi=1 .eta=0 .rho=0.05 .delta=0.005",
                                 "activation=sign alpha=2 delta=0.3 rho=1 .x_prior=binary .delta=0.05"}) {
    BOOST_TEST_INFO_SCOPE(text);
    const StudentState symmetric = blind(text);
    const StudentState broken = blind(text + " .parisi=1");
    BOOST_TEST(symmetric.replicon > 1);
    BOOST_TEST(broken.response_x < 0.999 * symmetric.response_x);
    expect_close({broken.errors.x, broken.errors.z, broken.free_entropy, broken.replicon},
                 {symmetric.errors.x, symmetric.errors.z, symmetric.free_entropy, symmetric.replicon}, 1e-8);
  }
  for (const char* parisi : {"0.3", "equilibrium"}) {
    const StudentState stable = blind(".rho=0.3 .parisi=" + std::string(parisi));
    expect_close({stable.errors.x, stable.complexity}, {blind(".rho=0.3").errors.x, 0}, 1e-9);
  }
}

BOOST_AUTO_TEST_CASE(the_complexity_is_the_slope_of_the_free_entropy) {
  for (const auto& [text, p] : {std::pair<std::string, double>("rho=0.1 .delta=1 .l0=0.02 .l2=0.01 .beta=inf", 20),
                                {"activation=sign alpha=2 delta=0.3 rho=1 .x_prior=binary .delta=0.05", 0.6}}) {
    BOOST_TEST_INFO_SCOPE(text);
    const auto at = [&, model = text](double value) { return blind(model + " .parisi=" + to_text(value)); };
    const double slope = (at(1.001 * p).free_entropy - at(0.999 * p).free_entropy) / (0.002 * p);
    BOOST_TEST(at(p).complexity != 0);
    expect_close(at(p).complexity, -p * p * slope, 1e-4);
  }
}

/// The least |F x| of a binary x, for which Stojnic has 0.3202 (arXiv:1306.3975). The teacher's X is next to 0.
BOOST_AUTO_TEST_CASE(the_equilibrium_has_no_complexity) {
  const StudentState found = blind(
      "alpha=1 rho=1e-6 delta=0 x_prior=faint priors.faint.weights=[1] priors.faint.variances=[1e-6] .x_prior=binary "
      ".rho=1 .delta=1 .beta=inf .parisi=equilibrium");
  expect_close({found.parisi, std::sqrt(-2 * found.free_entropy)}, {8.406768565, 0.3201633095}, 1e-7);
  BOOST_TEST(found.replicon_within == kInfinity);
}

BOOST_AUTO_TEST_CASE(a_start_without_a_fixed_point_says_why) {
  const StudentPrediction found =
      predict_student(sensing("alpha=1 pi=4 eta=inf .delta=1 .l1=0.1 .beta=inf .f_prior=spherical"));
  BOOST_TEST(found.failure == "");
  BOOST_TEST(found.blind.absent != "");
  BOOST_TEST(std::isnan(found.blind.errors.x));
  BOOST_TEST(found.informed.absent == "");
}

BOOST_AUTO_TEST_SUITE_END()
