#include "api/units.hpp"

#include <cmath>

#include "learn/regression.hpp"
#include "numerics/vectors.hpp"

namespace spinodal {

double root_mean_square(const Matrix& y) {
  double largest = 0;
  for (const double entry : y.values()) largest = std::fmax(largest, std::abs(entry));
  if (largest == 0) return 0;
  double sum = 0;
  for (const double entry : y.values()) sum += std::isnan(entry) ? 0 : std::pow(entry / largest, 2);
  return largest * std::sqrt(sum / static_cast<double>(count_seen(y.values())));
}

void divide(Matrix& m, double divisor) {
  for (double& entry : m.values()) entry /= divisor;
}

Fit scaled(Fit fit, double scale) {
  for (Matrix* const part : {&fit.x, &fit.x_offset, &fit.z_error, &fit.intercept, &fit.model.noise, &fit.model.centre,
                             &fit.model.deviation}) {
    rescale(scale, part->values());
  }
  fit.delta = fit.delta * scale * scale;
  return fit;
}

}  // namespace spinodal
