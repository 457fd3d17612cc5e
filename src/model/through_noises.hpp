#pragma once

#include <cmath>
#include <vector>

#include "model/channel.hpp"
#include "numerics/gaussian.hpp"
#include "numerics/quadrature.hpp"

namespace spinodal {

/// The Response or Evidence of two alternatives whose log_z include their shares, for an input of the variance v.
template <class Posterior>
Posterior either(const Posterior& first, const Posterior& second, double v) {
  const Split split = split_by(first.log_z, second.log_z);
  const double spread = split.first * split.second * (first.g - second.g) * (first.g - second.g);
  return {.log_z = split.log_total,
          .g = split.mean(first.g, second.g),
          .h = split.mean(first.h, second.h) - spread,
          .variance = split.mean(first.variance, second.variance) + v * v * spread};
}

/// What y says about a z of the variance v, if `evidence(t)` is what it says about a u = z + noise of the variance t.
template <class EvidenceAt>
Response through_noises(const std::vector<Noise>& noises, double v, const EvidenceAt& evidence) {
  const auto through = [&](const Noise& noise) -> Response {
    const double t = v + noise.variance;
    const Evidence u = evidence(t);
    return {u.log_z + (noises.size() > 1 ? std::log(noise.share) : 0), u.g, u.h,
            v / t * (noise.variance + v / t * u.variance)};
  };
  Response response = through(noises.front());
  for (std::size_t k = 1; k < noises.size(); ++k) response = either(response, through(noises[k]), v);
  return response;
}

/// The integrands of a ChannelRisk: g^2, the variance of z and log Z_out, times the likelihood of y.
inline Integrands weighted(const Response& at) {
  const double likelihood = std::exp(at.log_z);
  return likelihood > 0 ? scaled({at.g * at.g, at.variance, at.log_z}, likelihood) : Integrands{};
}

}  // namespace spinodal
