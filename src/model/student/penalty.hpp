#pragma once

#include <optional>
#include <vector>

#include "model/prior.hpp"
#include "model/student/potential.hpp"

namespace spinodal {

/// A part of a student's measure, on which its penalty is r(x) = cost + linear x + quadratic x^2 / 2.
struct Well {
  enum class Support { point, line, above, below };  ///< a unit mass, or dx on the line or on one side of 0

  Support support = Support::point;
  double at = 0;  ///< of a point
  double cost = 0;
  double linear = 0;
  double quadratic = 0;
};

/// What a student assumes of an entry: it has the weight exp(-beta r(x)). Points come first.
struct Penalty {
  std::vector<Well> wells;
  double beta = 1;
  bool even = true;

  /// A spherical prior's q + v / beta. Its one well gets the quadratic term that keeps it there.
  std::optional<double> sphere;

  bool discrete() const { return wells.back().support == Well::Support::point; }

  /// Whether the estimate is B / (A + quadratic).
  bool gaussian() const { return wells.size() == 1 && wells[0].support == Well::Support::line && wells[0].linear == 0; }
};

/// l0 [x != 0] + l1 |x| + l2 x^2 / 2, with a unit mass at 0 unless l0 is NaN.
Penalty elastic_penalty(double l0, double l1, double l2, double beta);

/// Less the log of the prior of sqrt(variance) times a draw, which has mean zero. The zeros cost nothing, or without
/// them the cheapest value. Unless beta is 1, the law must have no more than one Gaussian part.
Penalty prior_penalty(const Prior& prior, double variance, double beta);

Penalty spherical_penalty(double variance, double beta);

/// phi(B) = (1/beta) log of the integral of exp(beta (B x - A x^2 / 2 - r(x))), at one A.
class Denoiser {
 public:
  Denoiser(const Penalty& penalty, double a);

  void set_precision(double a);

  /// NaN unless A + quadratic is positive in each well with a density, since the integral diverges. Only where l1 holds
  /// x near 0 behind a barrier of over 200 / beta is that well still given.
  Potential operator()(double b) const;

  std::vector<Bend> bends() const;

  /// Whether phi is a parabola to rounding, 40 widths from every bend.
  bool parabolic() const;

  /// Of exp(p phi) N(b, variance): one for each well. None if its integral diverges.
  std::vector<Peak> peaks(double b, double variance, double p) const;

 private:
  /// A well, in which phi is height + at B + compliance (B - linear)^2 / 2 unless its half-line cuts it off.
  struct Tuned : Well {
    double a = 0;
    double compliance = 0;  ///< 1 / a; 0 for a point
    double height = 0;
    double log_width = 0;  ///< of the Gaussian's integral

    double side() const { return support == Support::above ? 1 : support == Support::below ? -1 : 0; }
  };

  Potential in_well(const Tuned& well, double b) const;
  Potential on_half_line(const Tuned& well, double b) const;
  Potential ground_state(double b) const;
  void add_crossings(const Tuned& first, const Tuned& second, std::vector<Bend>& bends) const;

  std::vector<Tuned> wells_;
  double beta_;
  double temperature_;
};

}  // namespace spinodal
