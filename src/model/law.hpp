#pragma once

#include <memory>
#include <string>
#include <vector>

namespace spinodal {

/// A law P(x) times exp(-a x^2 / 2 + b x), which integrates to Z.
struct Tilted {
  double mean;
  double variance;
  double log_z;
  double log_fit;  ///< log Z - b^2 / (2 a), written so that it keeps its digits at large a
};

/// The sum of two weighted laws, from each one's tilt and the log of its weight.
Tilted mix(const Tilted& first, double log_first, const Tilted& second, double log_second);

/// The law of the non-zero entries of a prior. Prior adds the zeros, and derives state evolution from `tilt`.
class Law {
 public:
  virtual ~Law() = default;

  virtual double mean() const = 0;
  virtual double second_moment() const = 0;

  /// The inverse distribution function, for u in (0, 1).
  virtual double quantile(double u) const = 0;

  /// For a > 0.
  virtual Tilted tilt(double a, double b) const = 0;

  /// The values that a discrete law takes, ascending; none for a law with a density.
  virtual std::vector<double> values() const { return {}; }
};

std::vector<std::string> law_names();

/// Throws InputError for an unknown name.
std::shared_ptr<const Law> make_law(const std::string& name, double shift);

}  // namespace spinodal
