#include "learn/dictionary/first_atoms.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "numerics/random.hpp"
#include "numerics/vectors.hpp"

namespace spinodal {

Matrix sample_atoms(const Matrix& y, Index atoms, std::uint64_t seed) {
  const Random random(seed, "first atoms");
  std::vector<double> rank(y.cols());
  random.uniform(0, rank);
  std::vector<Index> order(y.cols());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](Index column) { return rank[column]; });

  Matrix f(y.rows(), atoms);
  auto next = order.begin();
  for (Index j = 0; j < atoms; ++j) {
    const auto atom = f.col(j);
    while (next != order.end() && norm(atom) == 0) {
      std::ranges::transform(y.col(*next++), atom.begin(), [](double entry) { return std::isnan(entry) ? 0 : entry; });
    }
    if (norm(atom) == 0) random.normal(1 + j, atom);
    rescale(std::sqrt(static_cast<double>(y.rows())) / norm(atom), atom);
  }
  return f;
}

}  // namespace spinodal
