// The kernel of a step function, in single precision: cut_normal() for vectors, to about 1e-5.
// kernels.cpp includes this once for each instruction set, so it has no guard.

HWY_BEFORE_NAMESPACE();
namespace spinodal::amp::HWY_NAMESPACE {

using Singles = hn::Vec<Tag<float>>;

/// exp(-x / 2), or 0 where that is below 1e-17.
HWY_INLINE Singles fading(Singles x) { return hn::IfThenZeroElse(x > all(80.0F), bell(x, 1.0F)); }

/// phi(x) / Phi(-x) - x for x >= 0, which falls like 1 / x. A least-squares fit in t, good to 8e-7 relative.
HWY_INLINE Singles hazard_excess(Singles x) {
  const Singles t = all(4.0F) / (x + all(4.0F));
  Singles series = all(-0.458851044F);
  for (const float coefficient : {1.80387139F, -2.53588547F, 1.56295346F, -0.647550016F, 0.2152181F, 0.138286992F,
                                  0.219866773F, 0.249973759F, 0.250000099F}) {
    series = hn::MulAdd(series, t, all(coefficient));
  }
  return series * t;
}

/// One way in which y can have come about. Its likelihood is mass exp(-exponent / 2).
struct Way {
  Singles exponent;
  Singles mass;
  Singles g;
  Singles h;
};

/// That u lies in an interval, given as its distances from omega and its width. u has the variance 1 / root^2.
HWY_INLINE Way in_interval(Singles below, Singles above, Singles span, Singles root) {
  constexpr float kHeight = 0.39894228F;  // phi(0)
  constexpr float kNarrow = 0.2F;         // a change of the log density under which the two tails would cancel
  const Singles zero = all(0.0F);
  const Singles one = all(1.0F);
  // Mirrored so that the middle is positive. Where `near` is too, masses and densities are in units of its bell.
  const Singles near = hn::Max(below, hn::Neg(above)) * root;
  const Singles width = span * root;
  const Singles middle = hn::Max(hn::MulAdd(all(0.5F), width, near), zero);
  const Singles near_excess = hazard_excess(hn::Abs(near));
  const Singles far = hn::Max(above, hn::Neg(below)) * root;
  const Singles far_excess = hazard_excess(far);
  const auto outside = near > zero;
  const Singles near_density = all(kHeight) * hn::IfThenElse(outside, one, fading(near * near));
  const Singles far_density = near_density * fading(width * (middle + middle));
  const Singles near_tail = near_density / (hn::Abs(near) + near_excess);
  const Singles far_tail = far_density / (far + far_excess);
  const Singles mass = hn::IfThenElse(outside, near_tail, one - near_tail) - far_tail;
  const Singles mean = (near_density - far_density) / mass;
  const Singles past_near =
      hn::IfThenElse(outside, (near_excess * near_tail - (far_excess + width) * far_tail) / mass, mean - near);
  const Singles narrowing = hn::MulAdd(mean, past_near, width * far_density / mass);

  const auto narrow = width * hn::Max(middle, one) < all(kNarrow);
  const Singles spread = width * width * all(1.0F / 12);
  const Singles narrow_mass = all(kHeight) * width * hn::MulAdd(all(0.5F) * spread, middle * middle - one, one);
  const Singles shift = hn::IfThenElse(narrow, middle * (one - spread), mean) * root;
  return {hn::IfThenElse(narrow, middle * middle, hn::IfThenElseZero(outside, near * near)),
          hn::IfThenElse(narrow, narrow_mass, mass), hn::IfThenElse(below < hn::Neg(above), hn::Neg(shift), shift),
          hn::IfThenElse(narrow, one - spread, narrowing) * root * root};
}

HWY_INLINE Way either(const Way& first, const Way& second) {
  const Singles least = hn::Min(first.exponent, second.exponent);
  const Singles first_mass = first.mass * fading(first.exponent - least);
  const Singles second_mass = second.mass * fading(second.exponent - least);
  const Singles mass = first_mass + second_mass;
  const Singles p = first_mass / mass;
  const Singles q = second_mass / mass;
  const Singles gap = first.g - second.g;
  return {least, mass, p * first.g + q * second.g, p * first.h + q * second.h - (p * gap) * (q * gap)};
}

void steps(const StepsJob& given) {
  const StepsJob job = given;
  const hn::RebindToSigned<Tag<float>> whole;
  for (Index at = 0; at < std::ssize(job.levels); at += width<float>()) {
    const Singles level = load(job.levels.data() + at);
    const auto unseen = hn::IsNaN(level);
    const auto index = hn::ConvertTo(whole, hn::IfThenZeroElse(unseen, level));
    const Singles omega = load(job.omega + at);
    Way sum{all(0.0F), all(0.0F), all(0.0F), all(0.0F)};
    for (const Noise& noise : job.noises) {
      const Singles root = inverse_root<float>(load(job.v + at) + all(static_cast<float>(noise.variance)));
      for (const Intervals& intervals : job.intervals) {
        Way way = in_interval(hn::GatherIndex(Tag<float>(), intervals.low.data(), index) - omega,
                              hn::GatherIndex(Tag<float>(), intervals.high.data(), index) - omega,
                              hn::GatherIndex(Tag<float>(), intervals.width.data(), index), root);
        way.mass = way.mass * all(static_cast<float>(noise.share)) *
                   hn::GatherIndex(Tag<float>(), intervals.share.data(), index);
        sum = &noise == job.noises.data() && &intervals == job.intervals.data() ? way : either(sum, way);
      }
    }
    store(job.g + at, hn::IfThenZeroElse(unseen, sum.g));
    store(job.h + at, hn::IfThenZeroElse(unseen, sum.h));
  }
}

}  // namespace spinodal::amp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
