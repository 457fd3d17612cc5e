#include "numerics/products.hpp"

#include <cblas.h>

#include <algorithm>
#include <stdexcept>
#include <type_traits>

namespace spinodal {

template <class T>
void multiply(double scale, Operand<T> a, Operand<T> b, double keep, T* out, Index stride) {
  const auto m = static_cast<blasint>(a.transposed ? a.cols : a.rows);
  const auto k = static_cast<blasint>(a.transposed ? a.rows : a.cols);
  const auto n = static_cast<blasint>(b.transposed ? b.rows : b.cols);
  if (k != (b.transposed ? b.cols : b.rows)) throw std::logic_error("the inner sizes of a product differ");
  const auto op = [](const Operand<T>& side) { return side.transposed ? CblasTrans : CblasNoTrans; };
  const auto leading = [](Index size) { return static_cast<blasint>(std::max<Index>(size, 1)); };
  const auto run = [&](auto gemm) {
    gemm(CblasColMajor, op(a), op(b), m, n, k, static_cast<T>(scale), a.data, leading(a.stride), b.data,
         leading(b.stride), static_cast<T>(keep), out, leading(stride > 0 ? stride : m));
  };
  if constexpr (std::is_same_v<T, float>) {
    run(cblas_sgemm);
  } else {
    run(cblas_dgemm);
  }
}

template void multiply(double, Operand<float>, Operand<float>, double, float*, Index);
template void multiply(double, Operand<double>, Operand<double>, double, double*, Index);

void set_blas_threads(int threads) { openblas_set_num_threads(threads); }

std::string blas_description() { return openblas_get_config(); }

}  // namespace spinodal
