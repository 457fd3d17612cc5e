#include "theory/student/l1.hpp"

#include <cmath>
#include <numbers>

#include "model/model.hpp"
#include "model/student/student.hpp"
#include "numerics/gaussian.hpp"
#include "numerics/roots.hpp"

namespace spinodal {

double l1_threshold(double rho) {
  constexpr double kLargestTau = 10;
  const auto tail = [](double tau) { return std::erfc(tau / std::numbers::sqrt2) / 2; };
  const auto half_slope = [&](double tau) {
    return rho * tau + 2 * (1 - rho) * (tau * tail(tau) - std::exp(log_normal(tau, 1)));
  };
  // At the minimum, the formula is the share of the entries that pass the threshold.
  return rho + 2 * (1 - rho) * tail(find_rising_root(half_slope, 1, 0, kLargestTau));
}

std::optional<double> l1_margin(const Parameters& parameters) {
  const Student student(parameters);
  const Well& well = student.x.wells.front();
  const bool l1_alone = well.support == Well::Support::above && well.quadratic == 0;
  const bool noiseless = parameters.delta == 0 && student.beliefs.delta == 0 && !student.sign;
  const bool known = parameters.eta == 0 && student.knows_matrix();
  const bool unknown = std::isinf(student.eta) && student.f.gaussian();
  if (!l1_alone || !noiseless || std::isfinite(student.beta) || !(known || unknown)) return std::nullopt;

  const Prior x = x_prior_of(parameters);
  double non_zero = x.parts().empty() ? x.density() : 0;
  for (const Part& part : x.parts()) non_zero += part.mean != 0 || part.variance > 0 ? part.weight : 0;
  return parameters.alpha * (parameters.observed - (known ? 0 : 1 / parameters.pi)) - l1_threshold(non_zero);
}

}  // namespace spinodal
