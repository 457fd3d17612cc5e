#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <utility>

/// Two keyed bijections from Salmon, Moraes, Dror and Shaw, "Parallel random numbers: as easy as 1, 2, 3" (SC 2011).
namespace spinodal {

using Words = std::array<std::uint64_t, 4>;

/// Philox4x64-10.
inline Words philox(Words x, std::array<std::uint64_t, 2> key) {
  const auto high = [](__uint128_t product) { return static_cast<std::uint64_t>(product >> 64); };
  const auto low = [](__uint128_t product) { return static_cast<std::uint64_t>(product); };
  for (int round = 0; round < 10; ++round) {
    const __uint128_t a = __uint128_t{0xD2E7470EE14C6C93} * x[0];
    const __uint128_t b = __uint128_t{0xCA5A826395121157} * x[2];
    x = {high(b) ^ x[1] ^ key[0], low(b), high(a) ^ x[3] ^ key[1], low(a)};
    key = {key[0] + 0x9E3779B97F4A7C15, key[1] + 0xBB67AE8584CAA73B};
  }
  return x;
}

/// Threefry4x64-20.
inline Words threefry(Words x, const Words& key) {
  constexpr std::array kRotations{14, 16, 52, 57, 23, 40, 5, 37, 25, 33, 46, 12, 58, 22, 32, 32};
  const std::array keys{key[0], key[1], key[2], key[3], key[0] ^ key[1] ^ key[2] ^ key[3] ^ 0x1BD11BDAA9FC1A22};
  for (std::size_t round = 0;; ++round) {
    if (round % 4 == 0) {
      for (std::size_t i = 0; i < 4; ++i) x[i] += keys[(round / 4 + i) % 5];
      x[3] += round / 4;
    }
    if (round == 20) return x;
    for (const std::size_t i : {0, 2}) {
      x[i] += x[i + 1];
      x[i + 1] = std::rotl(x[i + 1], kRotations[2 * (round % 8) + i / 2]) ^ x[i];
    }
    std::swap(x[1], x[3]);
  }
}

}  // namespace spinodal
