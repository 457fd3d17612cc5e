#pragma once

#include <vector>

#include "learn/amp/layer.hpp"
#include "model/activation.hpp"

namespace spinodal::amp {

/// The values between two layers. One posterior is the input side of the outer layer and the output side of the inner.
/// For a batch, the inner layer must predict first, then the outer one update its X, and then the inner one respond.
class HiddenUnits final : public InputSide<double>, public OutputSide<double> {
 public:
  /// The inner layer is borrowed. `noise` is the variance added before the activation, and must be positive.
  HiddenUnits(const Layer<double>& inner, Activation activation, double noise, int workers);

  void denoise(const Tile& tile, std::span<const double> a, std::span<const double> b, std::span<double> mean,
               std::span<double> variance) override;

  void respond(const Tile& tile, std::span<const double> omega, std::span<const double> v, std::span<double> g,
               std::span<double> h) override;

 private:
  /// What denoise() leaves for respond(), over one batch.
  struct Responses {
    std::vector<double> g;
    std::vector<double> h;
  };

  const Layer<double>& inner_;
  Activation activation_;
  double noise_;
  std::vector<Responses> responses_;  ///< for each worker
};

}  // namespace spinodal::amp
