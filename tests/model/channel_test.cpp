#include "model/channel.hpp"

#include <boost/test/unit_test.hpp>
#include <cmath>
#include <numbers>

#include "model/hidden.hpp"
#include "model/sample_mean.hpp"
#include "numerics/gaussian.hpp"
#include "numerics/random.hpp"
#include "spinodal/parameters.hpp"

using namespace spinodal;

namespace {

/// Every registered activation, and some of each kind that a user can define: without noise, with noise, and with
/// outliers and missing entries.
template <class Check>
void for_every_channel(Check check) {
  std::vector<Activation> all;
  for (const std::string& name : output_activation_names()) all.emplace_back(name);
  for (const ActivationParameters& defined : {ActivationParameters{"steps", {-0.5, 0, 0.1, 0.5}, {-3, -1, 0, 1, 3}},
                                              {"steps", {-0.7, 0.7}, {1, -1, 1}},
                                              {"steps", {-1, 0.1, 0.3}, {0, 1, 0, 1}},
                                              {.kind = "logistic", .gain = 20, .bias = -2},
                                              {.kind = "poisson", .gain = 0.5, .bias = 4}}) {
    all.emplace_back(defined);
  }
  for (const Activation& g : all) {
    for (const Channel& channel :
         {Channel(g, {{1, 0}}, 1), Channel(g, {{1, 0.05}}, 1), Channel(g, {{0.8, 0.01}, {0.2, 1}}, 0.7)}) {
      BOOST_TEST_CONTEXT(g.name() << ", noise " << channel.noises()[0].variance) { check(channel); }
    }
  }
}

}  // namespace

BOOST_AUTO_TEST_SUITE(channels)

BOOST_AUTO_TEST_CASE(g_and_h_are_derivatives_of_log_z) {
  for_every_channel([](const Channel& channel) {
    for (const double u : {-1.3, 0.2}) {
      for (const double omega : {-9.0, -0.4, 0.1, 2.5}) {
        constexpr double kStep = 1e-5;
        constexpr double kV = 0.3;
        const double y = channel.activation()(u);
        const Response at = channel.respond(y, omega, kV);
        const Response up = channel.respond(y, omega + kStep, kV);
        const Response down = channel.respond(y, omega - kStep, kV);
        BOOST_CHECK_SMALL((up.log_z - down.log_z) / (2 * kStep) - at.g, 1e-6);
        BOOST_CHECK_SMALL((down.g - up.g) / (2 * kStep) - at.h, 1e-6);
        BOOST_CHECK_SMALL(kV - kV * kV * at.h - at.variance, 1e-12);
      }
    }
  });
}

BOOST_AUTO_TEST_CASE(risk_agrees_with_monte_carlo_from_the_sampler) {
  for_every_channel([](const Channel& channel) {
    for (const auto& split : {std::pair{0.1, 0.6}, std::pair{0.9, 0.1}}) {
      const double q = split.first;
      const double v = split.second;
      const Random gaussians(1, "gaussians");
      const Random uniforms(1, "uniforms");
      SampleMean g_squared;
      SampleMean error;
      SampleMean log_z;
      for (std::uint64_t i = 0; i < 40000; ++i) {
        std::array<double, 3> normal{};
        std::array<double, 2> uniform{};
        gaussians.normal(i, normal);
        uniforms.uniform(i, uniform);
        const double omega = std::sqrt(q) * normal[0];
        const double z = omega + std::sqrt(v) * normal[1];
        const Response at = channel.respond(channel.sample(z, normal[2], uniform[0], uniform[1]), omega, v);
        g_squared.add(at.g * at.g);
        error.add(std::pow(z - omega - v * at.g, 2));
        log_z.add(at.log_z);
      }
      const ChannelRisk risk = channel.risk(q, v);
      g_squared.check(risk.m_hat);
      error.check(risk.z_error);
      log_z.check(risk.psi);
    }
  });
}

BOOST_AUTO_TEST_CASE(psi_grows_at_half_of_m_hat) {
  for_every_channel([](const Channel& channel) {
    for (const double v : {0.97, 0.5, 0.01, 1e-5}) {
      const double step = 1e-3 * std::min(v, 1 - v);
      const double slope = (channel.psi(1 - v + step, v - step) - channel.psi(1 - v - step, v + step)) / (2 * step);
      const ChannelRisk risk = channel.risk(1 - v, v);
      BOOST_CHECK_CLOSE_FRACTION(slope, risk.m_hat / 2, 2e-6);
      BOOST_CHECK_SMALL(v - v * v * risk.m_hat - risk.z_error, 1e-9 * v);
    }
  });
}

BOOST_AUTO_TEST_CASE(m_hat_has_its_closed_forms_without_an_overlap) {
  const auto m_hat = [](const char* name, double q) {
    return Channel(Activation(name), {{1, 0.5}}, 1).risk(q, 1.5).m_hat;
  };
  BOOST_CHECK_CLOSE_FRACTION(m_hat("linear", 0), 0.5, 1e-14);
  BOOST_CHECK_CLOSE_FRACTION(m_hat("sign", 0), 1 / std::numbers::pi, 1e-14);
  BOOST_CHECK_CLOSE_FRACTION(m_hat("relu", 1e-20), 0.25 + 0.5 / std::numbers::pi, 1e-12);
  BOOST_CHECK_EQUAL(m_hat("abs", 0), 0);
  BOOST_CHECK_CLOSE_FRACTION(m_hat("abs", 1e-14), 2 * 1e-14 / 4, 1e-10);  // 2 q / t^2
}

BOOST_AUTO_TEST_CASE(the_bessel_form_for_abs_matches_the_double_integral) {
  const Channel single(Activation("abs"), {{1, 0.02}}, 1);
  const Channel twin(Activation("abs"), {{0.5, 0.02}, {0.5, 0.02 + 1e-15}}, 1);
  for (const double q : {1e-4, 0.3, 0.6, 0.999}) {
    BOOST_CHECK_CLOSE_FRACTION(single.risk(q, 1 - q).m_hat, twin.risk(q, 1 - q).m_hat, 1e-9);
    BOOST_CHECK_CLOSE_FRACTION(single.risk(q, 1 - q).z_error, twin.risk(q, 1 - q).z_error, 1e-9);
    BOOST_CHECK_SMALL(single.psi(q, 1 - q) - twin.psi(q, 1 - q), 1e-9);
  }
}

BOOST_AUTO_TEST_CASE(channels_stay_finite_far_in_the_tails) {
  for_every_channel([](const Channel& channel) {
    for (const double omega : {-1e6, 1e6}) {
      for (const double u : {-2.0, 2.0}) {
        const Response at = channel.respond(channel.activation()(u), omega, 1e-20);
        BOOST_CHECK(std::isfinite(at.log_z + at.g + at.h) && at.variance >= 0);
      }
    }
    BOOST_CHECK_SMALL(1e-20 * channel.risk(1, 1e-20).m_hat - channel.information_dimension(), 1e-8);
  });
  // A sign that contradicts omega pulls z to the boundary: omega + v g = 0.
  BOOST_CHECK_CLOSE_FRACTION(Channel(Activation("sign"), {{1, 0}}, 1).respond(1, -50, 1e-12).g, 50e12, 1e-12);
}

BOOST_AUTO_TEST_CASE(a_hidden_posterior_matches_direct_integration) {
  for (const std::string& name : activation_names()) {
    const Activation g(name);
    for (const auto& at : {std::array{0.3, 0.5, 0.7, -0.4}, {-1.2, 0.4, 9.0, 6.0}, {2.0, 1.5, 30.0, -3.0}}) {
      const double omega = at[0], t = at[1], a = at[2], b = at[3];
      std::array<double, 5> sum{};
      constexpr double kStep = 2e-4;
      for (int i = -60000; i < 60000; ++i) {
        const double w = (i + 0.5) * kStep;
        const double u = g(w);
        const double weight = kStep * std::exp(log_normal(w - omega, t) - std::pow(b - a * u, 2) / (2 * a));
        const std::array values{1.0, u, u * u, w, w * w};
        for (std::size_t k = 0; k < sum.size(); ++k) sum[k] += weight * values[k];
      }
      const HiddenPosterior posterior = hidden_posterior(g, omega, t, a, b);
      const double u = sum[1] / sum[0];
      const double w = sum[3] / sum[0];
      BOOST_CHECK_SMALL(posterior.log_fit - std::log(sum[0]), 1e-6);
      BOOST_CHECK_SMALL(posterior.mean - u, 1e-6);
      BOOST_CHECK_SMALL(posterior.variance - (sum[2] / sum[0] - u * u), 1e-6);
      BOOST_CHECK_SMALL(omega + t * posterior.g - w, 1e-6);
      BOOST_CHECK_SMALL(t - t * t * posterior.h - (sum[4] / sum[0] - w * w), 1e-6);
    }
  }
}

BOOST_AUTO_TEST_CASE(a_block_gives_what_its_entries_give) {
  for_every_channel([](const Channel& channel) {
    const std::vector<double> y{channel.activation()(0.4), kNaN};
    const std::vector<double> omega{0.1, 0.2};
    const std::vector<double> v{0.5, 0.5};
    std::vector<double> g(2);
    std::vector<double> h(2);
    channel.respond<double>(y, omega, v, g, h);
    BOOST_CHECK_CLOSE_FRACTION(g[0], channel.respond(y[0], 0.1, 0.5).g, 1e-14);
    BOOST_CHECK_CLOSE_FRACTION(h[0], channel.respond(y[0], 0.1, 0.5).h, 1e-14);
    BOOST_CHECK(g[1] == 0 && h[1] == 0);
  });
}

BOOST_AUTO_TEST_SUITE_END()
