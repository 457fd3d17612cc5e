#pragma once

#include <cstdint>
#include <vector>

#include "learn/amp/basis.hpp"
#include "learn/amp/kernels.hpp"
#include "learn/amp/sides.hpp"
#include "model/model.hpp"

namespace spinodal::amp {

/// The output side at the data: Y, seen through the model's channels.
template <class T>
class Observed final : public OutputSide<T> {
 public:
  /// The model is borrowed. With a basis, the data are the coordinates of y in it.
  Observed(const Matrix& y, const Batching& samples, const Model& model, const std::vector<std::uint8_t>& noisy_rows,
           const Basis& basis = {});

  void respond(const Tile& tile, std::span<const T> omega, std::span<const T> v, std::span<T> g,
               std::span<T> h) override;

 private:
  const Kernels<T>& kernels_ = kernels<T>();
  Panels<T> y_;
  std::vector<const Channel*> channels_;  ///< of each row
};

}  // namespace spinodal::amp
