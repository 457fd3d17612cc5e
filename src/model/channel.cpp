#include "model/channel.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "model/through_noises.hpp"
#include "spinodal/parameters.hpp"

namespace spinodal {
namespace {

std::vector<Noise> distinct(const std::vector<Noise>& noises) {
  std::vector<Noise> kept;
  for (const Noise& noise : noises) {
    if (const auto twin = std::ranges::find(kept, noise.variance, &Noise::variance); twin != kept.end()) {
      twin->share += noise.share;
    } else if (noise.share > 0) {
      kept.push_back(noise);
    }
  }
  return kept;
}

}  // namespace

Channel::Channel(Activation activation, const std::vector<Noise>& noises, double observed)
    : activation_(std::move(activation)), noises_(distinct(noises)), observed_(observed) {}

double Channel::information_dimension() const {
  const auto silent = std::ranges::find(noises_, 0.0, &Noise::variance);
  return silent == noises_.end() ? 0 : observed_ * activation_.information_dimension() * silent->share;
}

double Channel::sample(double z, double normal, double which_noise, double whether_seen) const {
  if (whether_seen >= observed_) return kNaN;
  std::size_t k = 0;
  for (; k + 1 < noises_.size() && which_noise >= noises_[k].share; ++k) which_noise -= noises_[k].share;
  const double variance = std::min(noises_[k].variance, std::numeric_limits<double>::max());  // for random labels
  // Given that the entry is seen, this ratio is a uniform number again.
  return activation_(z + std::sqrt(variance) * normal, whether_seen / observed_);
}

Response Channel::respond(double y, double omega, double v) const {
  if (std::isnan(y)) return {0, 0, 0, v};
  return through_noises(noises_, v, [&](double t) { return activation_.evidence(y, omega, t); });
}

Residuals Channel::residuals(double y, double omega, double v) const {
  if (std::isnan(y)) return {};
  const Noise& first = noises_.front();
  const Evidence u = activation_.evidence(y, omega, v + first.variance);
  const double weight = noises_.size() > 1 ? first.share * std::exp(u.log_z - respond(y, omega, v).log_z) : 1;
  return {.g2 = weight * u.g * u.g, .h = weight * u.h};
}

template <class T>
void Channel::respond(std::span<const T> y, std::span<const T> omega, std::span<const T> v, std::span<T> g,
                      std::span<T> h) const {
  if (gaussian()) {
    const auto delta = static_cast<T>(noises_.front().variance);
    for (std::size_t i = 0; i < y.size(); ++i) {
      const bool seen = !std::isnan(y[i]);
      const T precision = seen ? 1 / (delta + v[i]) : 0;
      g[i] = seen ? (y[i] - omega[i]) * precision : 0;
      h[i] = precision;
    }
    return;
  }
  for (std::size_t i = 0; i < y.size(); ++i) {
    const Response entry = respond(y[i], omega[i], v[i]);
    g[i] = static_cast<T>(entry.g);
    h[i] = static_cast<T>(entry.h);
  }
}

template void Channel::respond(std::span<const float>, std::span<const float>, std::span<const float>, std::span<float>,
                               std::span<float>) const;
template void Channel::respond(std::span<const double>, std::span<const double>, std::span<const double>,
                               std::span<double>, std::span<double>) const;

}  // namespace spinodal
