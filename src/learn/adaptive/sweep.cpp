#include "learn/adaptive/sweep.hpp"

#include <array>
#include <cmath>

#include "numerics/gaussian.hpp"

// Highway compiles this file once for each instruction set. SVE's vectors have no operators, so ARM uses NEON.
#define HWY_DISABLED_TARGETS (HWY_SSSE3 | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "learn/adaptive/sweep.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h must come first.
#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

#ifndef SPINODAL_SWEEP_SCALARS
#define SPINODAL_SWEEP_SCALARS
namespace spinodal::adaptive {
namespace {

// 32 random bits are a hash of a key and a salt. The high ones choose a normal number, and the rest a uniform one.
constexpr int kUniformBits = 20;
constexpr std::size_t kNormals = std::size_t{1} << (32 - kUniformBits);
constexpr std::array<std::uint32_t, 2> kMultipliers{0x85ebca6b, 0xc2b2ae35};  // of MurmurHash3's finaliser

std::uint32_t bits_of(std::uint32_t key, std::uint32_t salt) {
  std::uint32_t bits = key ^ salt;
  for (const std::uint32_t multiplier : kMultipliers) bits = (bits ^ (bits >> 16)) * multiplier;
  return bits;
}

const std::array<float, kNormals>& normals() {
  static const auto table = [] {
    std::array<float, kNormals> quantiles{};
    for (std::size_t k = 0; k < kNormals; ++k) {
      quantiles[k] = static_cast<float>(normal_quantile((static_cast<double>(k) + 0.5) / kNormals));
    }
    return quantiles;
  }();
  return table;
}

struct Draw {
  float value;
  float mean;
  float active;
};

/// From odds_of_zero times a point mass at 0, and twice the positive half of a Gaussian, tilted so that the whole
/// Gaussian would have this mean and deviation. `zero_weight` is the odds of 0 after a tilt that leaves the mean at 0.
Draw draw_positive(double mean, double deviation, double zero_weight, double chance, double share) {
  constexpr double kFar = 6;  // deviations, beyond which the cut does not matter, or leaves an exponential law
  const double z = mean / deviation;
  const double bell = std::exp(-z * z / 2) / std::sqrt(2 * M_PI);
  const double mass = z > kFar ? 1 : std::erfc(-z / M_SQRT2) / 2;
  const double hazard = z < -kFar ? -z - 1 / z : bell / mass;
  const double active = 1 / (1 + zero_weight * hazard * std::sqrt(M_PI / 2));
  double value = 0;
  if (chance < active) value = z < -kFar ? std::log(share) / z : std::max(z - normal_quantile(share * mass), 0.0);
  return {static_cast<float>(deviation * value), static_cast<float>(active * deviation * (z + hazard)),
          static_cast<float>(active)};
}

}  // namespace
}  // namespace spinodal::adaptive
#endif

HWY_BEFORE_NAMESPACE();
namespace spinodal::adaptive::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::CappedTag<float, kLanes>;
using Bits = hn::RebindToUnsigned<Floats>;
using Integers = hn::RebindToSigned<Floats>;
using Vector = hn::Vec<Floats>;

HWY_INLINE Vector all(float value) { return hn::Set(Floats(), value); }
HWY_INLINE Vector load(const float* from) { return hn::Load(Floats(), from); }
HWY_INLINE void store(float* to, Vector value) { hn::Store(value, Floats(), to); }

/// The likelihood of a value x is exp(-a x^2 / 2 + (b + a x_now) x), for a lane whose own precision is 1.
struct Field {
  Vector a;
  Vector b;
};

HWY_INLINE void add(const Term& term, const float* residual, const float* seen, Field& field) {
  const Vector weight = all(term.weighted) * load(seen + term.line * kLanes);
  field.a = hn::MulAdd(weight, all(term.value), field.a);
  field.b = hn::MulAdd(weight, load(residual + term.line * kLanes), field.b);
}

HWY_INLINE Field field_of(std::span<const Term> terms, const float* residual, const float* seen) {
  Field even{all(0), all(0)};
  Field odd = even;  // two sums, so that neither waits for its last addition
  for (std::size_t k = 1; k < terms.size(); k += 2) {
    add(terms[k - 1], residual, seen, even);
    add(terms[k], residual, seen, odd);
  }
  if (terms.size() % 2 == 1) add(terms.back(), residual, seen, even);
  return {even.a + odd.a, even.b + odd.b};
}

/// Takes a move of the site before out of the residual, and in the same pass finds the field of a dense site.
HWY_INLINE Field field_after(const Term* before, Vector move, std::span<const Term> terms, float* residual,
                             const float* seen) {
  Field even{all(0), all(0)};
  Field odd = even;
  const auto pass = [&](std::size_t k, Field& field) HWY_ATTR {
    const Vector rest = hn::NegMulAdd(all(before[k].value), move, load(residual + k * kLanes));
    const Vector weight = all(terms[k].weighted) * load(seen + k * kLanes);
    field.a = hn::MulAdd(weight, all(terms[k].value), field.a);
    field.b = hn::MulAdd(weight, rest, field.b);
    store(residual + k * kLanes, rest);
  };
  for (std::size_t k = 1; k < terms.size(); k += 2) {
    pass(k - 1, even);
    pass(k, odd);
  }
  if (terms.size() % 2 == 1) pass(terms.size() - 1, even);
  return {even.a + odd.a, even.b + odd.b};
}

struct Draws {
  Vector value;
  Vector mean;
  Vector active;
};

HWY_INLINE Draws positive_draws(Vector mean, Vector deviation, Vector zero_weight, Vector chance, Vector share) {
  HWY_ALIGN float lanes[5][kLanes];
  store(lanes[0], mean);
  store(lanes[1], deviation);
  store(lanes[2], zero_weight);
  store(lanes[3], chance);
  store(lanes[4], share);
  for (std::size_t l = 0; l < hn::Lanes(Floats()); ++l) {
    const Draw draw = draw_positive(lanes[0][l], lanes[1][l], lanes[2][l], lanes[3][l], lanes[4][l]);
    lanes[0][l] = draw.value;
    lanes[1][l] = draw.mean;
    lanes[2][l] = draw.active;
  }
  return {load(lanes[0]), load(lanes[1]), load(lanes[2])};
}

void run_lanes(const Sweep& sweep, Index first) {
  float* const residual = sweep.residual + first;
  const float* const table = normals().data();
  const Vector noise_precision = load(sweep.noise_precision + first);
  const Vector recoil = all(sweep.recoil);
  const Vector rest = all(std::sqrt(1 - sweep.recoil * sweep.recoil));
  const auto slab = sweep.classes == nullptr
                        ? hn::Zero(Integers())
                        : hn::LoadU(Integers(), sweep.classes + first) * hn::Set(Integers(), sizeof(Slab));
  const auto by_class = [&](const float* of_first) HWY_ATTR {
    return sweep.classes == nullptr ? all(*of_first) : hn::GatherOffset(Floats(), of_first, slab);
  };
  Index at = first;
  const Term* moved = nullptr;  // the terms of a dense site whose move the residual still lacks
  Vector move = all(0);
  for (const Site& site : sweep.sites) {
    auto bits = hn::Xor(hn::LoadU(Bits(), sweep.keys + first), hn::Set(Bits(), site.salt));
    for (const std::uint32_t multiplier : kMultipliers) {
      bits = hn::Xor(bits, hn::ShiftRight<16>(bits)) * hn::Set(Bits(), multiplier);
    }
    bits = hn::Xor(bits, hn::ShiftRight<16>(bits));
    const auto high = hn::BitCast(Integers(), hn::ShiftRight<kUniformBits>(bits));
    const auto low = hn::BitCast(Integers(), hn::And(bits, hn::Set(Bits(), (1U << kUniformBits) - 1)));
    const Vector chance = (hn::ConvertTo(Floats(), low) + all(0.5F)) * all(1.0F / (1U << kUniformBits));

    const Field field = moved != nullptr ? field_after(moved, move, site.terms, residual, sweep.seen + first)
                                         : field_of(site.terms, residual, sweep.seen + first);
    const Vector now = load(sweep.values + at);
    const Vector prior = by_class(&site.slabs->precision) * load(sweep.prior_precision + first);
    const Vector precision = hn::MulAdd(field.a, noise_precision, prior);
    const Vector centre = by_class(&site.slabs->centre);
    const Vector pull = hn::MulAdd(hn::MulAdd(field.a, now, field.b), noise_precision, prior * centre);
    const Vector mean = pull / precision;
    const Vector deviation = all(1) / hn::Sqrt(precision);
    const Vector zero_weight = by_class(&site.slabs->odds_of_zero) * hn::Sqrt(precision / prior);
    Draws draws{};
    if (site.positive) {
      const Vector share = (hn::ConvertTo(Floats(), high) + all(0.5F)) * all(1.0F / kNormals);
      draws = positive_draws(mean, deviation, zero_weight, chance, share);
    } else {
      const Vector evidence = all(0.5F) * (pull * mean - prior * centre * centre);
      const Vector bell = hn::Exp(Floats(), hn::Min(hn::Max(hn::Neg(evidence), all(-60)), all(40)));
      const Vector active = all(1) / hn::MulAdd(zero_weight, bell, all(1));
      const Vector noise = deviation * hn::GatherIndex(Floats(), table, high);
      const Vector offset = hn::IfThenElse(now == all(0), noise, hn::MulAdd(recoil, now - mean, rest * noise));
      draws = {hn::IfThenElseZero(chance < active, mean + offset), active * mean, active};
    }
    store(sweep.values + at, draws.value);
    if (sweep.mean_sums != nullptr) {
      store(sweep.mean_sums + at, load(sweep.mean_sums + at) + draws.mean);
      store(sweep.active_sums + at, load(sweep.active_sums + at) + draws.active);
    }
    at += kLanes;

    move = draws.value - now;
    const bool still = hn::AllTrue(Floats(), draws.value == now);
    moved = sweep.dense && !still && &site != &sweep.sites.back() ? site.terms.data() : nullptr;
    if (still || moved != nullptr) continue;
    for (const Term& term : site.terms) {
      float* const line = residual + term.line * kLanes;
      store(line, hn::NegMulAdd(all(term.value), move, load(line)));
    }
  }
}

void run_tile(const Sweep& sweep) {
  for (Index first = 0; first < kLanes; first += static_cast<Index>(hn::Lanes(Floats()))) run_lanes(sweep, first);
}

}  // namespace spinodal::adaptive::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spinodal::adaptive {

HWY_EXPORT(run_tile);

void run(const Sweep& sweep) { HWY_DYNAMIC_DISPATCH(run_tile)(sweep); }

float normal_of(std::uint32_t key, std::uint32_t salt) { return normals()[bits_of(key, salt) >> kUniformBits]; }

double uniform_of(std::uint32_t key, std::uint32_t salt) { return (bits_of(key, salt) + 0.5) * 0x1p-32; }

}  // namespace spinodal::adaptive
#endif
