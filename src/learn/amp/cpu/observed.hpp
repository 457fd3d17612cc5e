#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "learn/amp/basis.hpp"
#include "learn/amp/cpu/kernels.hpp"
#include "learn/amp/cpu/sides.hpp"
#include "model/model.hpp"

namespace spinodal::amp {

/// The output side at the data: Y, seen through the model's channels.
template <class T>
class Observed final : public OutputSide<T> {
 public:
  /// With a basis, the data are the coordinates of y in it.
  Observed(const Matrix& y, const Batching& samples, const Model& model, const std::vector<std::uint8_t>& noisy_rows,
           const Basis& basis = {});

  void respond(const Tile& tile, std::span<const T> omega, std::span<const T> v, std::span<T> g,
               std::span<T> h) override;

  /// Takes the channels of another model, and starts new sums for plain_misfit().
  void assume(const Model& model);

  /// The sum of g^2 over that of h since assume(), without the outliers. Nothing if that was never called.
  std::optional<double> plain_misfit() const;

 private:
  const Kernels<T>& kernels_ = kernels<T>();
  std::optional<Levels> levels_;  ///< of a step function in single precision; y_ then holds their numbers
  Panels<T> y_;
  Model model_;
  std::vector<std::uint8_t> noisy_rows_;  ///< a mark for each row, even if the data have none
  std::vector<Residuals> plain_;          ///< of each batch
};

}  // namespace spinodal::amp
