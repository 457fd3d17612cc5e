#define BOOST_TEST_MODULE spinodal
#include <boost/test/unit_test.hpp>

#include "numerics/products.hpp"

/// The tests run side by side, like the ranks of a sweep.
struct OneBlasThread {
  OneBlasThread() { spinodal::set_blas_threads(1); }
};

BOOST_TEST_GLOBAL_FIXTURE(OneBlasThread);
