#include "numerics/random.hpp"

#include <cmath>
#include <numbers>

#include "numerics/ciphers.hpp"

namespace spinodal {
namespace {

/// A one-way hash: the Davies-Meyer construction over Threefry.
std::array<std::uint64_t, 2> digest(std::uint64_t seed, std::string_view text) {
  constexpr std::size_t kBlockBytes = 32;
  Words state{seed, text.size(), 0, 0};
  for (std::size_t first = 0; first <= text.size(); first += kBlockBytes) {
    Words block{};
    const std::string_view bytes = text.substr(first, kBlockBytes);
    for (std::size_t i = 0; i < bytes.size(); ++i) {
      block[i / 8] |= std::uint64_t{static_cast<unsigned char>(bytes[i])} << (8 * (i % 8));
    }
    const Words mixed = threefry(state, block);
    for (std::size_t i = 0; i < state.size(); ++i) state[i] ^= mixed[i];
  }
  return {state[0], state[1]};
}

Words draw(const std::array<std::uint64_t, 2>& key, std::uint64_t column, std::uint64_t quartet) {
  return philox({quartet, column, 0, 0}, key);
}

/// From the upper 52 bits.
double to_uniform(std::uint64_t word) {
  return (static_cast<double>(static_cast<std::int64_t>(word >> 12)) + 0.5) * 0x1p-52;
}

}  // namespace

Random::Random(std::uint64_t seed, std::string_view stream) : key_(digest(seed, stream)) {}

void Random::uniform(std::uint64_t column, std::span<double> out) const {
  for (std::size_t first = 0; first < out.size(); first += 4) {
    const auto words = draw(key_, column, first / 4);
    for (std::size_t i = 0; i < 4 && first + i < out.size(); ++i) {
      out[first + i] = to_uniform(words[i]);
    }
  }
}

void Random::normal(std::uint64_t column, std::span<double> out) const {
  // Box and Muller's method takes a third of the time of the inverse distribution function.
  for (std::size_t first = 0; first < out.size(); first += 4) {
    const auto words = draw(key_, column, first / 4);
    for (std::size_t i = 0; i < 4 && first + i < out.size(); i += 2) {
      const double radius = std::sqrt(-2 * std::log(to_uniform(words[i])));
      const double angle = std::numbers::pi * (to_uniform(words[i + 1]) - 0.5) / 2;
      // The angle spans a quarter of the circle, where sin and cos are fastest; two spare bits turn it by quarters.
      const double sine = std::sin(angle);
      const std::array<double, 4> turns{std::sqrt(1 - sine * sine), sine, -std::sqrt(1 - sine * sine), -sine};
      out[first + i] = radius * turns[words[i + 1] % 4];
      if (first + i + 1 < out.size()) out[first + i + 1] = radius * turns[(words[i + 1] + 1) % 4];
    }
  }
}

std::uint64_t Random::bits(std::uint64_t column) const { return draw(key_, column, 0)[0]; }

}  // namespace spinodal
