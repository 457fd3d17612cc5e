#pragma once

#include <algorithm>
#include <vector>

#include "spinodal/matrix.hpp"

namespace spinodal::adaptive {

/// So many samples, or rows, are worked on side by side.
inline constexpr Index kLanes = 16;

/// A lanes x lines matrix in single precision, stored in tiles of kLanes lanes. The last tile is padded.
class Panel {
 public:
  Panel() = default;
  Panel(Index lanes, Index lines, float fill = 0)
      : lanes_(lanes), lines_(lines), values_(static_cast<std::size_t>(tiles() * stride()), Line(fill)) {}

  Index lanes() const { return lanes_; }
  Index lines() const { return lines_; }
  Index tiles() const { return (lanes_ + kLanes - 1) / kLanes; }

  /// The kLanes values of one line of a tile; the next line follows at once.
  float* at(Index tile, Index line = 0) { return values_[tile * stride() + line].values; }
  const float* at(Index tile, Index line = 0) const { return values_[tile * stride() + line].values; }

  float& operator()(Index lane, Index line = 0) { return at(lane / kLanes, line)[lane % kLanes]; }
  float operator()(Index lane, Index line = 0) const { return at(lane / kLanes, line)[lane % kLanes]; }

  /// Writes one tile's part of the transpose.
  void transpose_tile(Index tile, Panel& out) const {
    const Index lanes = std::min(kLanes, lanes_ - tile * kLanes);
    for (Index line = 0; line < lines_; ++line) {
      const float* const from = at(tile, line);
      float* const to = &out(line, tile * kLanes);
      for (Index lane = 0; lane < lanes; ++lane) to[lane * kLanes] = from[lane];
    }
  }

 private:
  struct alignas(kLanes * sizeof(float)) Line {
    explicit Line(float fill) { std::fill_n(values, kLanes, fill); }
    float values[kLanes];
  };

  /// An odd one, or else a line of every tile could fall into one set of the cache.
  Index stride() const { return lines_ | 1; }

  Index lanes_ = 0;
  Index lines_ = 0;
  std::vector<Line> values_;
};

}  // namespace spinodal::adaptive
