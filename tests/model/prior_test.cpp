#include "model/prior.hpp"

#include <boost/test/unit_test.hpp>
#include <cmath>
#include <numbers>

#include "model/sample_mean.hpp"
#include "numerics/gaussian.hpp"
#include "numerics/random.hpp"
#include "spinodal/parameters.hpp"

using namespace spinodal;

namespace {

/// Every registered law, dense and sparse, so that a new one is tested as soon as it is in the table; and mixtures.
template <class Check>
void for_every_prior(Check check) {
  std::vector<Prior> priors{{"gaussian", 1, 0.7}, {"gaussian", 0.3, -2}};
  for (const std::string& law : law_names()) {
    for (const double density : {1.0, 0.2, 0.001}) priors.emplace_back(law, density);
  }
  for (const Mixture& mixture : {Mixture{{0.9, 0.1}, {}, {0.01, 9}},
                                 {{0.5, 0.3, 0.2}, {-1, 0.5, 2}, {0, 0.25, 0}},
                                 {{0.75, 0.25}, {-0.5, 1.5}, {0, 0}}}) {
    for (const double density : {1.0, 0.2}) priors.emplace_back(mixture, density);
  }
  for (const Prior& prior : priors) {
    BOOST_TEST_CONTEXT(prior.name() << ", density " << prior.density() << ", mean " << prior.mean()) { check(prior); }
  }
}

/// The Gauss-Bernoulli risk by the trapezoidal rule in log z, on the form with the logistic function.
Risk logistic_form(double rho, double s) {
  constexpr double kStep = 0.002;
  Risk sum{0, 0};
  for (int i = -30000; i < 2000; ++i) {
    const double z = std::exp(i * kStep);
    const double weight = 2 * kStep * z * z * z * std::exp(log_normal(z, 1));
    const double field = std::log((1 - rho) / rho) + 0.5 * std::log1p(s) - s * z * z / 2;
    sum.error += weight * logistic(field);
    sum.overlap += weight * logistic(-field);
  }
  return {rho / (1 + s) * (1 + s * sum.error), rho * s / (1 + s) * sum.overlap};
}

}  // namespace

BOOST_AUTO_TEST_SUITE(priors)

BOOST_AUTO_TEST_CASE(mean_and_variance_are_derivatives_of_log_z) {
  for_every_prior([](const Prior& prior) {
    for (const double a : {0.01, 1.0, 30.0}) {
      for (const double b : {-25.0, -3.0, -0.2, 0.9, 6.0}) {
        constexpr double kStep = 1e-5;
        const Posterior at = prior.posterior(a, b);
        const Posterior up = prior.posterior(a, b + kStep);
        const Posterior down = prior.posterior(a, b - kStep);
        BOOST_CHECK_SMALL((up.log_z - down.log_z) / (2 * kStep) - at.mean, 1e-6 * (1 + std::abs(at.mean)));
        BOOST_CHECK_SMALL((up.mean - down.mean) / (2 * kStep) - at.variance, 1e-6 * (1 + at.variance));
      }
    }
  });
}

BOOST_AUTO_TEST_CASE(without_data_the_posterior_is_the_prior) {
  for_every_prior([](const Prior& prior) {
    const Posterior at = prior.posterior(0, 0);
    BOOST_CHECK_SMALL(at.log_z, 1e-12);
    BOOST_CHECK_SMALL(at.mean - prior.mean(), 1e-12);
    BOOST_CHECK_CLOSE_FRACTION(at.variance, prior.variance(), 1e-12);
  });
}

BOOST_AUTO_TEST_CASE(risk_agrees_with_monte_carlo_from_the_sampler) {
  std::vector<double> uniform(40000);
  std::vector<double> normal(uniform.size());
  Random(1, "x").uniform(0, uniform);
  Random(1, "z").normal(0, normal);
  for_every_prior([&](const Prior& prior) {
    if (prior.density() < 0.01) return;  // too few non-zero draws for an error bar
    for (const double s : {0.3, 5.0}) {
      SampleMean error;
      SampleMean overlap;
      SampleMean square;
      for (std::size_t i = 0; i < uniform.size(); ++i) {
        const double x = prior.sample(uniform[i]);
        const double guess = prior.posterior(s, s * x + std::sqrt(s) * normal[i]).mean;
        error.add((x - guess) * (x - guess));
        overlap.add(x * guess);
        square.add(x * x);
      }
      error.check(prior.risk(s).error);
      overlap.check(prior.risk(s).overlap);
      square.check(prior.second_moment());
    }
  });
}

BOOST_AUTO_TEST_CASE(information_grows_at_half_the_mmse) {
  for_every_prior([](const Prior& prior) {
    for (const double s : {1e-9, 1e-4, 0.1, 2.0, 30.0, 1e6, 1e14}) {
      const double step = 1e-4 * s;
      const double slope = (prior.information(s + step) - prior.information(s - step)) / (2 * step);
      const double expected = prior.risk(s).error / 2;
      BOOST_CHECK_SMALL(slope - expected, 1e-5 * expected + 1e-10 / std::max(s, 1.0));
    }
  });
}

BOOST_AUTO_TEST_CASE(error_and_overlap_add_up_to_the_second_moment) {
  for_every_prior([](const Prior& prior) {
    for (const double s : {0.0, 1e-13, 1e-3, 1.0, 200.0, 1e9, 1e30, kInfinity}) {
      const Risk risk = prior.risk(s);
      BOOST_CHECK_CLOSE_FRACTION(risk.error + risk.overlap, prior.second_moment(), 1e-11);
    }
  });
}

BOOST_AUTO_TEST_CASE(the_tails_follow_the_known_limits) {
  for_every_prior([](const Prior& prior) {
    for (const double s : {1e24, 1e38}) {
      BOOST_CHECK_SMALL(s * prior.risk(s).error - prior.information_dimension(), 1e-8 * prior.density());
    }
    if (prior.mean() == 0)
      BOOST_CHECK_CLOSE_FRACTION(prior.risk(1e-12).overlap, 1e-12 * std::pow(prior.variance(), 2), 1e-8);
    for (const double b : {-1e12, -1e3, 1e3, 1e12}) {
      const Posterior at = prior.posterior(1e-3, b);
      BOOST_CHECK(std::isfinite(at.mean + at.log_z) && at.variance >= 0);
    }
  });
  // A binary symbol's error tends to sqrt(pi / 2s) exp(-s / 2), with a first correction of pi^2 / 8s.
  constexpr double kSnr = 1000;
  const double leading = std::sqrt(std::numbers::pi / (2 * kSnr)) * std::exp(-kSnr / 2);
  BOOST_CHECK_CLOSE_FRACTION(Prior("binary", 1).risk(kSnr).error,
                             leading * (1 - std::numbers::pi * std::numbers::pi / (8 * kSnr)), 2e-5);
  BOOST_CHECK_CLOSE_FRACTION(Prior("binary", 0.5).information(kInfinity), 1.5 * std::numbers::ln2, 1e-12);
}

BOOST_AUTO_TEST_CASE(gauss_bernoulli_risk_matches_the_logistic_form) {
  for (const double rho : {0.001, 0.2, 0.999}) {
    for (const double s : {1e-13, 1e-4, 1.0, 1e3, 1e8, 1e16}) {
      const Risk risk = Prior("gaussian", rho).risk(s);
      const Risk expected = logistic_form(rho, s);
      BOOST_CHECK_CLOSE_FRACTION(risk.error, expected.error, 1e-12);
      BOOST_CHECK_CLOSE_FRACTION(risk.overlap, expected.overlap, 1e-12);
      const Prior general("gaussian", rho, 1e-200);  // any shift takes the quadrature that serves every law
      BOOST_CHECK_CLOSE_FRACTION(general.risk(s).error, expected.error, 1e-12);
      BOOST_CHECK_CLOSE_FRACTION(general.risk(s).overlap, expected.overlap, 1e-12);
      BOOST_CHECK_SMALL(general.information(s) - Prior("gaussian", rho).information(s), 1e-13);
    }
  }
}

BOOST_AUTO_TEST_CASE(a_cut_gaussian_is_smooth_where_its_formula_changes) {
  const PositivePart direct = positive_part(-4);
  const PositivePart tail = positive_part(std::nextafter(-4.0, -5.0));
  BOOST_CHECK_CLOSE_FRACTION(direct.log_mass, tail.log_mass, 1e-13);
  BOOST_CHECK_CLOSE_FRACTION(direct.mean, tail.mean, 1e-12);
  BOOST_CHECK_CLOSE_FRACTION(direct.variance, tail.variance, 1e-11);
  BOOST_CHECK_CLOSE_FRACTION(positive_part(-1e8).variance, 1e-16, 1e-12);
}

BOOST_AUTO_TEST_SUITE_END()
