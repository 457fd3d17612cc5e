#pragma once

#include <algorithm>
#include <cmath>
#include <span>

#include "model/student/potential.hpp"
#include "numerics/gaussian.hpp"
#include "numerics/mesh.hpp"
#include "spinodal/parameters.hpp"

namespace spinodal {

/// One step of replica symmetry breaking: a potential over the states, in which its argument is normal, and which have
/// the weight exp(p value).
struct Survey {
  Potential mean;
  double spread = 0;      ///< the variance of the first derivative
  double second2 = 0;     ///< the mean square of the second; infinite if the first jumps
  double complexity = 0;  ///< less the relative entropy of the weighted states
};

/// Of a single state.
inline Survey survey_of(const Potential& at) { return {.mean = at, .second2 = at.second * at.second}; }

/// Where the potential is a parabola, from its value at the peak of the weights, which has `moved` from the centre.
inline Survey parabolic_survey(Potential at, double moved, double variance, double p) {
  const double slack = 1 - p * variance * at.second;
  const double spread = at.second * at.second * variance / slack;
  at.value += at.second * variance / (2 * slack);
  at.cost += at.stiffness * spread / 2;
  return {at, spread, at.second * at.second, -(std::log(slack) + 1 / slack - 1 + moved * moved / variance) / 2};
}

/// For a Denoiser or a SignLoss, and its bends. NaN if the weights cannot be normalised.
template <class Site>
Survey survey_of(const Site& site, std::span<const Bend> bends, double centre, double variance, double p,
                 double tolerance = Mesh::kUsualTolerance) {
  constexpr double kUnfelt = 36;  // a log weight that lies this far under another
  constexpr double kBendReach = 40;
  constexpr double kFaintSecond = 1e-6;  // under this p variance <second> needs no digits of its own
  if (variance == 0) return survey_of(site(centre));
  std::vector<Peak> peaks = site.peaks(centre, variance, p);
  if (peaks.empty()) return {.mean = {kNaN, kNaN, kNaN}};

  Potential top;
  Peak summit{.height = -kInfinity};
  for (Peak& peak : peaks) {
    const Potential at = site(peak.at);
    peak.height = p * at.value - (peak.at - centre) * (peak.at - centre) / (2 * variance);
    if (peak.height <= summit.height) continue;
    summit = peak;
    top = at;
  }
  std::erase_if(peaks, [&](const Peak& peak) { return peak.height < summit.height - kUnfelt; });
  double low = kInfinity;
  double high = -kInfinity;
  for (const Peak& peak : peaks) {
    const double reach = peak.width * std::sqrt(2 * (kUnfelt + peak.height - summit.height));
    low = std::min(low, peak.at - summit.at - reach);
    high = std::max(high, peak.at - summit.at + reach);
  }
  const double moved = summit.at - centre;
  const auto felt = [&](const Bend& bend) {
    return bend.at - summit.at > low - kBendReach * bend.width && bend.at - summit.at < high + kBendReach * bend.width;
  };
  if (site.parabolic() && std::ranges::none_of(bends, felt)) {
    const double peak = (p * variance * top.first - moved) / (1 - p * variance * top.second);
    return parabolic_survey(site(summit.at + peak), moved + peak, variance, p);
  }

  // The variable is the distance from the summit.
  Mesh mesh(low, high);
  for (const Bend& bend : bends) {
    if (bend.width < summit.width) mesh.step(bend.at - summit.at, bend.width);
  }
  for (const Peak& peak : peaks) mesh.bell(peak.at - summit.at, peak.width);
  const auto weight_at = [&](double u, const Potential& at) {
    return std::exp(p * (at.value - top.value) - u * (u + 2 * moved) / (2 * variance));
  };
  const double faint = kFaintSecond * summit.width / (p * variance);
  const auto [mass, gain, shift, shift2, second, second2, entropy, cost] = mesh.integrate<8>(
      [&](double u) -> std::array<double, 8> {
        const Potential at = site(summit.at + u);
        const double weight = weight_at(u, at);
        const double apart = at.first - top.first;
        return {weight,
                weight * (at.value - top.value),
                weight * apart,
                weight * apart * apart,
                weight * at.second,
                weight * at.second * at.second,
                weight * at.entropy,
                weight * at.cost};
      },
      {0, kInfinity, kInfinity, kInfinity, faint, kInfinity, kInfinity, kInfinity}, tolerance);
  Survey survey{.mean = {top.value + gain / mass, top.first + shift / mass, second / mass, entropy / mass, cost / mass},
                .spread = std::max((shift2 - shift * shift / mass) / mass, 0.0),
                .second2 = second2 / mass,
                .complexity = std::log(mass / std::sqrt(variance)) - kLogSqrtTwoPi - moved * moved / (2 * variance) -
                              p * gain / mass};
  for (const Bend& bend : bends) {
    if (bend.jump == 0 || !felt(bend)) continue;
    survey.mean.second += bend.jump * weight_at(bend.at - summit.at, site(bend.at)) / mass;
    survey.second2 = kInfinity;
  }
  return survey;
}

}  // namespace spinodal
