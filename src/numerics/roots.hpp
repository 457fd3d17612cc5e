#pragma once

#include <algorithm>
#include <cmath>
#include <stdexcept>

namespace spinodal {

/// A function's argument and its value there.
struct Sample {
  double x;
  double y;
};

/// A root between two samples of opposite sign, by Chandrupatla's method, for an argument whose natural scale is 1.
/// Unlike Boost's solvers it takes infinite values and jumps, which a curve has where it leaves through infinity, and
/// it does not spend evaluations on closing the bracket around a root that it already has.
template <class Function>
double find_root(const Function& f, Sample a, Sample b) {
  constexpr double kLastStep = 1e-10;  // interpolation converges so fast that the step after this is rounding
  if (a.y == 0 || a.x == b.x) return a.x;
  if (b.y == 0) return b.x;
  double fraction = std::isfinite(a.y - b.y) ? a.y / (a.y - b.y) : 0.5;
  while (true) {
    const double least = 2.3e-16 * std::max(1.0, std::abs(a.x)) / std::abs(b.x - a.x);
    if (least > 0.5) return std::abs(a.y) < std::abs(b.y) ? a.x : b.x;
    const double x = a.x + std::clamp(fraction, least, 1 - least) * (b.x - a.x);
    const Sample next{x, f(x)};
    if (next.y == 0) return x;
    if (std::isnan(next.y)) throw std::runtime_error("the equations gave NaN in a search for a root");
    if ((next.y > 0) != (a.y > 0)) std::swap(a, b);
    const Sample c = a;
    a = next;
    const double xi = (a.x - b.x) / (c.x - b.x);
    const double phi = (a.y - b.y) / (c.y - b.y);
    fraction = 0.5;
    if (phi * phi < xi && (1 - phi) * (1 - phi) < 1 - xi) {
      fraction =
          a.y / (b.y - a.y) * c.y / (b.y - c.y) + (c.x - a.x) / (b.x - a.x) * a.y / (c.y - a.y) * b.y / (c.y - b.y);
      if (const double step = fraction * (b.x - a.x); std::abs(step) < kLastStep) return a.x + step;
    }
  }
}

/// The root of an increasing function, searched outward from a guess. `low` or `high` if it lies beyond them.
template <class Function>
double find_rising_root(const Function& f, double guess, double low, double high) {
  const double start = std::clamp(guess, low, high);
  Sample near{start, f(start)};
  double step = near.y < 0 ? 1 : -1;
  while (true) {
    const double x = std::clamp(near.x + step, low, high);
    if (x == near.x) return x;
    const Sample far{x, f(x)};
    if ((far.y < 0) != (near.y < 0)) return find_root(f, near, far);
    near = far;
    step *= 3;
  }
}

/// A local maximum between `low` and `high` that is at least as high as `best`, which lies between them. Golden
/// sections start from that sample, so they cannot slide past a minimum next to it, as Boost's search can.
template <class Function>
Sample find_maximum(const Function& f, double low, Sample best, double high) {
  constexpr double kGolden = 0.381966;
  constexpr int kSections = 34;  // these leave 1e-7 of the interval, and so 1e-14 of the height
  for (int i = 0; i < kSections; ++i) {
    const bool right = high - best.x > best.x - low;
    const double x = best.x + kGolden * ((right ? high : low) - best.x);
    if (const double y = f(x); y > best.y) {
      (right ? low : high) = best.x;
      best = {x, y};
    } else {
      (right ? high : low) = x;
    }
  }
  return best;
}

/// (value - level) / (value + level). It has the sign of their difference, and passes smoothly through a pole.
inline double excess(double value, double level) { return std::isinf(value) ? 1 : (value - level) / (value + level); }

}  // namespace spinodal
