#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <span>
#include <vector>

#include "spinodal/matrix.hpp"

namespace spinodal {

/// The sum of term(i) for i below `size`.
template <class Term>
double sum_of(std::size_t size, Term term) {
  // Separate running sums, which the compiler may keep in vector registers without reordering any of them.
  constexpr std::size_t kLanes = 8;
  std::array<double, kLanes> sums{};
  std::size_t i = 0;
  for (; i + kLanes <= size; i += kLanes) {
    for (std::size_t lane = 0; lane < kLanes; ++lane) sums[lane] += term(i + lane);
  }
  double total = 0;
  for (; i < size; ++i) total += term(i);
  for (const double sum : sums) total += sum;
  return total;
}

inline double dot(std::span<const double> a, std::span<const double> b) {
  return sum_of(a.size(), [=](std::size_t i) { return a[i] * b[i]; });
}

inline double norm(std::span<const double> a) { return std::sqrt(dot(a, a)); }
inline double mean_square(const Matrix& m) { return dot(m.values(), m.values()) / static_cast<double>(m.size()); }

/// y += factor x
inline void add_scaled(double factor, std::span<const double> x, std::span<double> y) {
  for (std::size_t i = 0; i < x.size(); ++i) y[i] += factor * x[i];
}

inline void rescale(double factor, std::span<double> x) {
  for (double& entry : x) entry *= factor;
}

/// Scales x to unit length, unless it is 0, and returns the length that it had.
inline double normalise(std::span<double> x) {
  const double length = norm(x);
  if (length > 0) rescale(1 / length, x);
  return length;
}

inline double squared_distance(std::span<const double> a, std::span<const double> b) {
  return sum_of(a.size(), [=](std::size_t i) { return (a[i] - b[i]) * (a[i] - b[i]); });
}

/// The middle value, or the larger of the two.
template <class T>
T upper_median(std::vector<T> values) {
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

}  // namespace spinodal
