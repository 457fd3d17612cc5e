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

/// One Gaussian of a mixture; a point mass if its variance is 0.
struct Part {
  double weight;
  double mean;
  double variance;

  bool operator==(const Part&) const = default;
};

/// The law of the non-zero entries of a prior. Prior adds the zeros, and derives state evolution from `tilt`.
class Law {
 public:
  virtual ~Law() = default;

  virtual double mean() const = 0;
  virtual double second_moment() const = 0;

  /// Whether -x has the same law.
  virtual bool symmetric() const { return mean() == 0; }

  /// The value that a uniform number in (0, 1) stands for.
  virtual double sample(double u) const = 0;

  /// For a > 0.
  virtual Tilted tilt(double a, double b) const = 0;

  /// The law as a mixture of Gaussians, by ascending mean. None if it is no such mixture, and it then has a density.
  virtual std::vector<Part> parts() const { return {}; }
};

std::vector<std::string> law_names();

/// Throws InputError for an unknown name.
std::shared_ptr<const Law> make_law(const std::string& name, double shift);

}  // namespace spinodal
