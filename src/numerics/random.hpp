#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>

namespace spinodal {

/// A counter-based source: an endless matrix of random numbers, each a pure function of the key, column and row.
class Random {
 public:
  /// The stream of that name, for an algorithm's own draws.
  Random(std::uint64_t seed, std::string_view stream);

  /// Rows 0, 1, ... of a column, uniform on the open interval (0, 1).
  void uniform(std::uint64_t column, std::span<double> out) const;
  void normal(std::uint64_t column, std::span<double> out) const;
  std::uint64_t bits(std::uint64_t column) const;

 private:
  std::array<std::uint64_t, 2> key_;
};

}  // namespace spinodal
