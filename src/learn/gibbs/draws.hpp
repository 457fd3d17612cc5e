#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "numerics/random.hpp"
#include "spinodal/matrix.hpp"

namespace spinodal::gibbs {

/// The random numbers of a chain, in the order in which it asks for them.
class Draws {
 public:
  explicit Draws(std::uint64_t seed) : random_(seed, "gibbs") {}

  void uniform(std::span<double> out) { random_.uniform(column_++, out); }
  void normal(std::span<double> out) { random_.normal(column_++, out); }

  double normal() {
    if (used_ == normals_.size()) {
      normal(normals_);
      used_ = 0;
    }
    return normals_[used_++];
  }

 private:
  Random random_;
  std::uint64_t column_ = 0;
  std::array<double, 64> normals_{};
  std::size_t used_ = normals_.size();
};

}  // namespace spinodal::gibbs
