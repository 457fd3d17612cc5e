#include "model/planted.hpp"

#include <boost/test/unit_test.hpp>
#include <cmath>

#include "model/keys.hpp"
#include "model/model.hpp"
#include "model/sample_mean.hpp"
#include "spinodal/error.hpp"
#include "spinodal/generate.hpp"

using namespace spinodal;

namespace {

const Parameters kBase{.alpha = 0.5, .pi = 3, .rho = 0.2, .delta = 0.01};

Instance make(const Assignments& changes, std::uint64_t seed = 1, std::uint64_t trial = 0) {
  return generate(with(kBase, changes), {.atoms = 50, .seed = seed, .trial = trial});
}

double mixed(const Matrix& f, const Matrix& x, Index i, Index j) {
  double sum = 0;
  for (Index k = 0; k < f.cols(); ++k) sum += f(i, k) * x(k, j);
  return sum / std::sqrt(f.cols());
}

template <class Action>
std::string refusal(Action action) {
  try {
    action();
  } catch (const InputError& error) {
    return error.what();
  }
  return "accepted";
}

std::string refusal_of(const std::vector<std::string>& words) {
  return refusal([&] { validated(with({}, parse_assignments(words))); });
}

}  // namespace

BOOST_AUTO_TEST_SUITE(instances)

BOOST_AUTO_TEST_CASE(normal_numbers_have_gaussian_moments_and_independent_neighbours) {
  std::vector<double> z(400001);
  Random(1, "moments").normal(0, z);
  std::array<SampleMean, 6> moment;
  for (std::size_t i = 0; i + 1 < z.size(); i += 2) {
    const double a = z[i];
    const double b = z[i + 1];
    const std::array values{a + b, a * b, b * b, a * a * a * a, a * a * b * b, a > 0 && b < 0 ? 1.0 : 0.0};
    for (std::size_t k = 0; k < values.size(); ++k) moment[k].add(values[k]);
  }
  const std::array expected{0.0, 0.0, 1.0, 3.0, 1.0, 0.25};
  for (std::size_t k = 0; k < expected.size(); ++k) moment[k].check(expected[k]);
}

BOOST_AUTO_TEST_CASE(y_is_the_product_plus_noise_where_it_is_seen) {
  const Instance made = make({{"observed", 0.6}, {"pi", 20.0}, {"outliers", "rows"}, {"outlier_share", 0.4}});
  BOOST_REQUIRE(made.seen.y.rows() == 25 && made.seen.y.cols() == 1000);
  BOOST_CHECK_EQUAL(std::ranges::count(made.seen.noisy_rows, 1), 10);
  SampleMean seen;
  std::array<SampleMean, 2> noise;
  for (Index j = 0; j < 1000; ++j) {
    for (Index i = 0; i < 25; ++i) {
      const double miss = made.seen.y(i, j) - mixed(made.truth.f, made.truth.x, i, j);
      seen.add(std::isnan(miss) ? 0 : 1);
      if (!std::isnan(miss)) noise.at(made.seen.noisy_rows[i]).add(miss * miss);
    }
  }
  seen.check(0.6);
  noise[0].check(0.01);
  noise[1].check(1);
}

BOOST_AUTO_TEST_CASE(the_copy_of_f_has_the_stated_uncertainty) {
  BOOST_CHECK(make({}).seen.f_copy.empty());
  const Instance known = make({{"eta", 0.0}});
  BOOST_CHECK(known.seen.f_copy == known.truth.f);
  const Instance made = make({{"eta", 0.5}, {"alpha", 8.0}});
  SampleMean noise;
  for (Index i = 0; i < made.truth.f.size(); ++i) {
    noise.add(std::pow(std::sqrt(1.5) * made.seen.f_copy.data()[i] - made.truth.f.data()[i], 2));
  }
  noise.check(0.5);
}

BOOST_AUTO_TEST_CASE(a_larger_pi_adds_columns_to_the_same_instance) {
  const Instance few = make({{"pi", 1.34}});
  const Instance many = make({{"pi", 7.0}});
  BOOST_CHECK(few.truth.f == many.truth.f);
  BOOST_CHECK(std::ranges::equal(few.seen.y.values(), many.seen.y.values().first(few.seen.y.size())));
  BOOST_CHECK(std::ranges::equal(few.truth.x.values(), many.truth.x.values().first(few.truth.x.size())));
}

BOOST_AUTO_TEST_CASE(every_other_coordinate_gives_another_instance_but_a_default_does_not) {
  const Matrix f = make({}).truth.f;
  BOOST_CHECK(make({{"observed", 1.0}, {"x_mean", -0.0}}).truth.f == f);
  BOOST_CHECK(make({}, 2).truth.f != f);
  BOOST_CHECK(make({}, 1, 1).truth.f != f);
  BOOST_CHECK(make({{"delta", 0.02}}).truth.f != f);
}

BOOST_AUTO_TEST_CASE(each_hidden_layer_feeds_the_next) {
  const Assignments layers{{"delta", 0.0},        {"layer2.width", 2.0},         {"layer2.activation", "relu"},
                           {"layer3.width", 1.5}, {"layer3.activation", "sign"}, {"layer3.eta", 0.0}};
  const Instance made = make(layers);
  const Truth& truth = made.truth;
  BOOST_REQUIRE(truth.f.cols() == 100 && truth.inner_f[0].cols() == 75 && truth.inner_f[1].cols() == 50);
  BOOST_CHECK(made.seen.inner_f_copy[0].empty() && made.seen.inner_f_copy[1] == truth.inner_f[1]);
  for (Index i = 0; i < 25; ++i) {
    BOOST_CHECK_EQUAL(truth.hidden[1](i, 7), mixed(truth.inner_f[1], truth.x, i, 7) > 0 ? 1 : -1);
    BOOST_CHECK_SMALL(truth.hidden[0](i, 7) - std::max(mixed(truth.inner_f[0], truth.hidden[1], i, 7), 0.0), 1e-13);
    BOOST_CHECK_SMALL(made.seen.y(i, 7) - mixed(truth.f, truth.hidden[0], i, 7), 1e-13);
  }
  BOOST_CHECK_EQUAL(second_moments(with(kBase, layers)).z, 0.5);  // the ReLU of a unit Gaussian
}

BOOST_AUTO_TEST_CASE(bad_parameters_are_named_with_their_mend) {
  BOOST_CHECK_EQUAL(refusal_of({"detla=1"}), R"(unknown key "detla" in [model]; did you mean "delta"?)");
  BOOST_CHECK_EQUAL(refusal_of({"rho=1.2"}), "rho = 1.2 must lie in [1e-06, 1]");
  BOOST_CHECK_EQUAL(refusal_of({"rho=nan"}), "rho = nan must lie in [1e-06, 1]");
  BOOST_CHECK_EQUAL(refusal_of({"rho=0,2"}), R"(rho = "0,2" must be a number in [1e-06, 1])");
  BOOST_CHECK_EQUAL(refusal_of({"activation=ReLU"}), R"(activation = "ReLU" is not known; did you mean "relu"?)");
  BOOST_CHECK_EQUAL(refusal_of({"pi=1", "pi=2"}), "pi is given twice; keep one");
  BOOST_CHECK(refusal_of({"alpha=1", "delta=0"}).starts_with("pi is missing"));
  BOOST_CHECK(refusal_of({"alpha=1", "delta=0", "pi=1", "layer3.width=1"}).starts_with("layer2_width is missing"));
  BOOST_CHECK(refusal_of({"alpha=1", "delta=0", "pi=1", "x_mean=1", "x_prior=binary"}).starts_with("x_mean = 1 needs"));
  BOOST_CHECK_EQUAL(refusal_of({"alpha=1", "delta=0", "eta=0"}), "accepted");
  BOOST_CHECK(refusal([] { make({{"alpha", 0.009}}); }).find("rounds to 0") != std::string::npos);
}

BOOST_AUTO_TEST_SUITE_END()
