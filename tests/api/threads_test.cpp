#include <dlfcn.h>

#include <boost/test/unit_test.hpp>
#include <set>

#include "numerics/products.hpp"
#include "spinodal/error.hpp"
#include "spinodal/fit.hpp"
#include "spinodal/generate.hpp"

namespace {

std::set<int> threads_of_products;

/// As OpenBLAS itself tells.
int threads_now() { return reinterpret_cast<int (*)()>(::dlsym(RTLD_DEFAULT, "openblas_get_num_threads"))(); }

boost::test_tools::assertion_result with_openblas(boost::unit_test::test_unit_id /*test*/) {
  return spinodal::blas_description().starts_with("OpenBLAS ");
}

}  // namespace

extern "C" void cblas_dgemm(int order, int op_a, int op_b, int m, int n, int k, double scale, const double* a, int lda,
                            const double* b, int ldb, double keep, double* c, int ldc) {
  threads_of_products.insert(threads_now());
  const auto real = reinterpret_cast<decltype(&cblas_dgemm)>(::dlsym(RTLD_NEXT, "cblas_dgemm"));
  real(order, op_a, op_b, m, n, k, scale, a, lda, b, ldb, keep, c, ldc);
}

namespace spinodal {

BOOST_AUTO_TEST_CASE(fit_gives_blas_its_threads_and_restores_those_of_the_caller,
                     *boost::unit_test::precondition(with_openblas)) {
  const Matrix y = generate({.alpha = 1, .pi = 10, .rho = 0.2, .delta = 1e-3}, {.atoms = 8}).seen.y;
  const BlasThreads of_the_caller(3);
  for (const int threads : {1, 2}) {
    threads_of_products.clear();
    fit(y, {.atoms = 8, .algorithm = "mod", .keys = {{"steps", 3.0}, {"delta", 1e-3}}, .threads = threads});
    BOOST_CHECK(threads_of_products == std::set{threads});
    BOOST_TEST(threads_now() == 3);

    // The default may call on AMP, whose own threads each take one of BLAS's.
    threads_of_products.clear();
    fit(y, {.atoms = 8, .threads = threads});
    BOOST_CHECK(!threads_of_products.empty() && *threads_of_products.rbegin() == threads);
    BOOST_TEST(threads_now() == 3);
  }
  BOOST_CHECK_THROW(fit(y, {.atoms = 8, .algorithm = "rie", .threads = 2}), InputError);
  BOOST_TEST(threads_now() == 3);
}

}  // namespace spinodal
