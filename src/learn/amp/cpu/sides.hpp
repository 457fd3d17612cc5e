#pragma once

#include <span>

#include "learn/amp/cpu/panels.hpp"
#include "numerics/thread_pool.hpp"

namespace spinodal::amp {

/// Some whole lines of a batch's panel, few enough to stay in the first cache.
struct Tile {
  static constexpr Index kEntries = 1024;

  Share part;
  Index lanes = 0;
  Index first = 0;
  Index lines = 0;

  std::size_t size() const { return static_cast<std::size_t>(lanes * lines); }

  /// The tile's entries in any panel of this batch.
  template <class T>
  std::span<T> of(const Panel<T>& panel) const {
    return panel.part(first, lines).values();
  }

  /// Room for any tile of a panel with so many lanes or fewer.
  static std::size_t capacity(Index lanes) { return static_cast<std::size_t>(std::max(kEntries, lanes)); }
};

template <class Action>
void for_each_tile(Share part, Index lanes, Index lines, const Action& action) {
  const Index stride = std::max<Index>(Tile::kEntries / lanes, 1);
  for (Index first = 0; first < lines; first += stride) {
    action(Tile{part, lanes, first, std::min(stride, lines - first)});
  }
}

/// What lies beyond Z. It is called from all workers at once.
template <class T>
class OutputSide {
 public:
  virtual ~OutputSide() = default;

  /// g_out and h = -d g_out / d omega, for z ~ N(omega, v). Both must be 0 in the lanes that are padding.
  virtual void respond(const Tile& tile, std::span<const T> omega, std::span<const T> v, std::span<T> g,
                       std::span<T> h) = 0;
};

/// What is known of a factor apart from its product. It is called from all workers at once.
template <class T>
class InputSide {
 public:
  virtual ~InputSide() = default;

  /// Shows a batch's whole b before its tiles, for a prior that ties entries together. a is lane_weight line_power.
  virtual void prepare(Share /*part*/, Panel<T> /*b*/, const T* /*lane_weight*/, const T* /*line_power*/) {}

  /// The posterior's mean and variance, given exp(-a x^2 / 2 + b x). Padding has a = b = 0.
  virtual void denoise(const Tile& tile, std::span<const T> a, std::span<const T> b, std::span<T> mean,
                       std::span<T> variance) = 0;
};

}  // namespace spinodal::amp
