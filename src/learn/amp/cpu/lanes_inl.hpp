// The arithmetic on vectors that the kernels share.
// kernels.cpp includes this once for each instruction set, so it has no guard.

HWY_BEFORE_NAMESPACE();
namespace spinodal::amp::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <class T>
using Tag = hn::CappedTag<T, kLaneMultiple>;

template <class T>
HWY_INLINE Index width() {
  return static_cast<Index>(hn::Lanes(Tag<T>()));
}

template <class T>
HWY_INLINE auto load(const T* from) {
  return hn::Load(Tag<T>(), from);
}

template <class T>
HWY_INLINE auto all(T value) {
  return hn::Set(Tag<T>(), value);
}

template <class T, class V>
HWY_INLINE void store(T* to, V value) {
  hn::Store(value, Tag<T>(), to);
}

template <class V>
HWY_INLINE auto sum(V value) {
  return hn::GetLane(hn::SumOfLanes(hn::DFromV<V>(), value));
}

/// 1 / sqrt(x). On x86 a root and a division would cost more than all the rest of the denoiser.
template <class T, class V>
HWY_INLINE V inverse_root(V x) {
  if constexpr (std::is_same_v<T, float> && HWY_ARCH_X86 && HWY_TARGET <= HWY_SSE4) {
    const V guess = hn::ApproximateReciprocalSqrt(x);
    return guess * hn::NegMulAdd(all(T{0.5}) * x * guess, guess, all(T{1.5}));
  } else {
    return all(T{1}) / hn::Sqrt(x);
  }
}

/// height exp(-x / 2) for x >= 0, and not below a floor at which it no longer matters and cannot become denormal. In
/// single precision this takes half the instructions of Highway's Exp, for a relative error of 3e-7 + 1e-7 |x|.
template <class T, class V>
HWY_INLINE V bell(V x, T height) {
  if constexpr (std::is_same_v<T, float>) {
    constexpr float kLog2E = 1.44269504F;
    constexpr float kRounder = 12582912 + 127;  // 1.5 2^23 leaves a whole number in the low bits; 127 is the bias
    const V power = hn::Max(x * all(-kLog2E / 2), all(-80.0F));
    const V shifted = power + all(kRounder);
    const V rest = power - (shifted - all(kRounder));
    V series = all(height * 0.00132669704F);
    for (const float coefficient : {0.00967545975F, 0.0555074262F, 0.240221218F, 0.693146949F, 1.00000007F}) {
      series = hn::MulAdd(series, rest, all(height * coefficient));
    }
    const auto exponent = hn::ShiftLeft<23>(hn::BitCast(hn::RebindToUnsigned<Tag<T>>(), shifted));
    return series * hn::BitCast(Tag<T>(), exponent);
  } else {
    return all(height) * hn::Exp(Tag<T>(), hn::Max(x * all(-0.5), all(-200.0)));
  }
}

}  // namespace spinodal::amp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
