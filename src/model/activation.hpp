#pragma once

#include <string>
#include <vector>

namespace spinodal {

/// What y = g(u) says about u ~ N(omega, t).
struct Evidence {
  double log_z;     ///< log of the density of y, or of its probability where g is flat
  double g;         ///< d log_z / d omega
  double h;         ///< -d g / d omega
  double variance;  ///< of u given y
};

/// One half-line of an activation, on which g(u) = level + slope u. It is flat (slope 0), or has level 0 and slope 1 or
/// -1.
struct Piece {
  double level;
  double slope;
};

/// E g(w) g(w') for centred normals with the covariance q and the variance q + t.
struct Kernel {
  double value;
  double slope;  ///< in q, at a fixed q + t
};

/// A function g that is linear on each side of 0. Everything else follows from the two pieces.
class Activation {
 public:
  /// Throws InputError unless the name is one of activation_names().
  explicit Activation(const std::string& name);

  const std::string& name() const { return name_; }
  const Piece& below() const { return below_; }
  const Piece& above() const { return above_; }
  bool linear() const { return below_.slope == 1 && above_.slope == 1; }
  bool even() const { return below_.slope == -above_.slope && below_.level == above_.level; }

  /// Of g(u): the share of the outputs that are real numbers rather than one of a few values, for a centred input.
  double information_dimension() const { return 0.5 * ((below_.slope != 0 ? 1 : 0) + (above_.slope != 0 ? 1 : 0)); }

  double operator()(double u) const {
    const Piece& piece = u > 0 ? above_ : below_;
    return piece.level + piece.slope * u;
  }

  /// E g(u)^2 for u ~ N(0, t).
  double second_moment(double t) const;

  /// The arcsine and arc-cosine kernels, for t > 0.
  Kernel kernel(double q, double t) const;

  /// Whether g takes this value.
  bool reaches(double y) const;

  /// For t > 0 and a y that g reaches.
  Evidence evidence(double y, double omega, double t) const;

 private:
  std::string name_;
  Piece below_;
  Piece above_;
};

std::vector<std::string> activation_names();

}  // namespace spinodal
