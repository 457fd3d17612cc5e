#pragma once

#include <vector>

#include "learn/amp/cpu/layer.hpp"
#include "model/hidden.hpp"

namespace spinodal::amp {

/// The values between two layers. One posterior is the input side of the outer layer and the output side of the inner.
/// For a batch, the inner layer must predict first, then the outer one update its X, and then the inner one respond.
template <class T>
class HiddenUnits final : public InputSide<T>, public OutputSide<T> {
 public:
  /// The inner layer is borrowed. `noise` is the variance added before the activation, and must be positive.
  HiddenUnits(const Layer<T>& inner, Activation activation, double noise, int workers)
      : inner_(inner), activation_(std::move(activation)), noise_(noise) {
    const std::vector<T> batch(inner.samples().width * inner.rows());
    responses_.assign(workers, {batch, batch});
  }

  void denoise(const Tile& tile, std::span<const T> a, std::span<const T> b, std::span<T> mean,
               std::span<T> variance) override {
    const std::span<const T> omega = tile.of(inner_.omega(tile.part));
    const std::span<const T> v = tile.of(inner_.variance(tile.part));
    Responses& responses = responses_[tile.part.worker];
    const Index used = inner_.samples().used(tile.part.batch);
    for (Index line = 0, i = 0; line < tile.lines; ++line) {
      for (Index lane = 0; lane < tile.lanes; ++lane, ++i) {
        const HiddenPosterior posterior =
            lane < used ? hidden_posterior(activation_, omega[i], v[i] + noise_, a[i], b[i]) : HiddenPosterior{};
        mean[i] = static_cast<T>(posterior.mean);
        variance[i] = static_cast<T>(posterior.variance);
        responses.g[tile.first * tile.lanes + i] = static_cast<T>(posterior.g);
        responses.h[tile.first * tile.lanes + i] = static_cast<T>(posterior.h);
      }
    }
  }

  void respond(const Tile& tile, std::span<const T> /*omega*/, std::span<const T> /*v*/, std::span<T> g,
               std::span<T> h) override {
    const Responses& responses = responses_[tile.part.worker];
    std::copy_n(responses.g.begin() + tile.first * tile.lanes, tile.size(), g.begin());
    std::copy_n(responses.h.begin() + tile.first * tile.lanes, tile.size(), h.begin());
  }

 private:
  /// What denoise() leaves for respond(), over one batch.
  struct Responses {
    std::vector<T> g;
    std::vector<T> h;
  };

  const Layer<T>& inner_;
  Activation activation_;
  double noise_;
  std::vector<Responses> responses_;  ///< for each worker
};

}  // namespace spinodal::amp
