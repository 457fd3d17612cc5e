// Gaussian F, Gauss-Bernoulli X and Gaussian noise. The tabulated values come from a separate solver in Python.

#include <boost/test/unit_test.hpp>
#include <cmath>

#include "theory/expect.hpp"
#include "theory/line.hpp"

using namespace spinodal;

BOOST_AUTO_TEST_SUITE(central)

BOOST_AUTO_TEST_CASE(thresholds_match_the_reference_table) {
  const double inf = kInfinity;
  const std::vector<std::array<double, 7>> table{{0.5, 0.2, 0, inf, 3.841957986, 5. / 3, 5. / 3},
                                                 {0.5, 0.1, 0, inf, 2.038768649, 1.25, 1.25},
                                                 {0.5, 0.3, 0, inf, 28.05493012, 2.5, 2.5},
                                                 {0.5, 0.32, 0, inf, inf, 25. / 9, 25. / 9},
                                                 {0.5, 0.2, 0, 0.01, 1.809973634, 5. / 3, 5. / 3},
                                                 {0.5, 0.2, 1e-8, inf, 3.841960842, 2.104417832, 1.717857341},
                                                 {0.5, 0.2, 1e-4, inf, 3.871070303, 3.116108749, 2.627518064},
                                                 {0.5, 0.2, 1e-3, inf, 4.213041532, 4.198431897, 4.183587796},
                                                 {0.5, 0.2, 1e-2, inf, kNaN, kNaN, kNaN},
                                                 {0.5, 0.2, 1e-4, 1, 3.619653378, 2.992593352, 2.618033134},
                                                 {0.5, 0.35, 1e-6, inf, inf, 11.21445805, 4.661624515},
                                                 {0.5, 0.1, 1e-4, inf, 2.042903840, 1.595206728, 1.541414486},
                                                 {1, 0.2, 1e-4, inf, 1.469178175, 1.451401811, 1.436523710}};
  for (const auto& row : table) {
    const Parameters p{.alpha = row[0], .rho = row[1], .delta = row[2], .eta = row[3]};
    BOOST_TEST_CONTEXT(describe(p)) {
      const Thresholds found = thresholds(p);
      expect_close(found.amp, row[4], 1e-9);
      expect_close(found.it, row[5], 1e-9);
      expect_close(found.informed, row[6], 1e-9);
    }
  }
}

BOOST_AUTO_TEST_CASE(errors_match_the_reference_table) {
  const Prediction hard = predict(model("alpha=0.5 rho=0.2 delta=1e-4 pi=3.5"));
  expect_errors(hard.amp, 0.07487239054, 0.1825759587, 1e-9);
  expect_errors(hard.mmse, 2.405163930e-4, 6.812026752e-4, 1e-9);
  expect_errors(predict(model("alpha=0.5 rho=0.2 delta=1e-4 pi=4")).amp, 1.975497639e-4, 4.960783104e-4, 1e-9);
  expect_errors(predict(model("alpha=0.5 rho=0.2 delta=1e-2 pi=4 eta=0.01")).amp, 0.02889589875, 0.008477197469, 1e-9);
  expect_errors(predict(model("alpha=4 pi=4 delta=1e-2 observed=0.7")).amp, 0.01231056, 0.01231056, 5e-7);
  expect_close(predict(model("alpha=0.5 rho=0.2 pi=8 delta=1e-2")).mmse.z, 0.00845, 6e-4);
  expect_close(predict(model("alpha=2 pi=4 delta=0.2")).mmse.z, 0.1307, 4e-4);
}

BOOST_AUTO_TEST_SUITE_END()
