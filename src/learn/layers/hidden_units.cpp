#include "learn/layers/hidden_units.hpp"

#include <algorithm>

#include "model/hidden.hpp"

namespace spinodal::amp {

HiddenUnits::HiddenUnits(const Layer<double>& inner, Activation activation, double noise, int workers)
    : inner_(inner), activation_(std::move(activation)), noise_(noise) {
  const std::vector<double> batch(inner.samples().width * inner.rows());
  responses_.assign(workers, {batch, batch});
}

void HiddenUnits::denoise(const Tile& tile, std::span<const double> a, std::span<const double> b,
                          std::span<double> mean, std::span<double> variance) {
  const std::span<const double> omega = tile.of(inner_.omega(tile.part));
  const std::span<const double> v = tile.of(inner_.variance(tile.part));
  Responses& responses = responses_[tile.part.worker];
  const Index used = inner_.samples().used(tile.part.batch);
  for (Index line = 0; line < tile.lines; ++line) {
    for (Index lane = 0; lane < tile.lanes; ++lane) {
      const Index i = line * tile.lanes + lane;
      const HiddenPosterior posterior =
          lane < used ? hidden_posterior(activation_, omega[i], v[i] + noise_, a[i], b[i]) : HiddenPosterior{};
      mean[i] = posterior.mean;
      variance[i] = posterior.variance;
      responses.g[tile.first * tile.lanes + i] = posterior.g;
      responses.h[tile.first * tile.lanes + i] = posterior.h;
    }
  }
}

void HiddenUnits::respond(const Tile& tile, std::span<const double> /*omega*/, std::span<const double> /*v*/,
                          std::span<double> g, std::span<double> h) {
  const Responses& responses = responses_[tile.part.worker];
  std::copy_n(responses.g.begin() + tile.first * tile.lanes, tile.size(), g.begin());
  std::copy_n(responses.h.begin() + tile.first * tile.lanes, tile.size(), h.begin());
}

}  // namespace spinodal::amp
