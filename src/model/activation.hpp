#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "spinodal/parameters.hpp"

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

class DiscreteOutput;

/// How y follows from u. Either a function g that is linear on each side of 0, whose two pieces give all the rest; or,
/// for Y alone, a DiscreteOutput, whose pieces are 0.
class Activation {
 public:
  /// Throws InputError unless the name is one of output_activation_names().
  explicit Activation(const std::string& name);

  /// For a definition that validated() accepts.
  explicit Activation(const ActivationParameters& definition);

  /// What it is: the name of a built-in one that it equals, or else its numbers.
  const std::string& name() const { return name_; }
  const Piece& below() const { return below_; }
  const Piece& above() const { return above_; }
  const DiscreteOutput* discrete() const { return discrete_.get(); }  ///< null for two pieces

  /// Its edges and values, if it is a step function, as the sign is too. No two neighbours have one value.
  std::optional<ActivationParameters> steps() const;

  bool linear() const { return below_.slope == 1 && above_.slope == 1; }
  bool even() const;
  bool random() const;  ///< y is drawn, so that it blurs z even without noise

  /// The noise variance that would tell at least as much of u ~ N(0, t) as y does. 0 unless it is random.
  double blur(double t) const;

  /// How many edges of steps that u meets, each weighted by its density over that at 0. Infinite for any other kind.
  double jumps(double t) const;

  /// What gives the same y from `factor` times the input. Two pieces stay as they are, and scale their output instead.
  Activation for_input_times(double factor) const;

  /// Of g(u): the share of the outputs that are real numbers rather than one of a few values, for a centred input.
  double information_dimension() const { return 0.5 * ((below_.slope != 0 ? 1 : 0) + (above_.slope != 0 ? 1 : 0)); }

  /// A random one takes a uniform number in (0, 1), and without one gives its median.
  double operator()(double u, double chance = 0.5) const {
    const Piece& piece = u > 0 ? above_ : below_;
    return discrete_ ? draw(u, chance) : piece.level + piece.slope * u;
  }

  /// E g(u)^2 for u ~ N(0, t). This and the kernel are for two pieces.
  double second_moment(double t) const;

  /// The arcsine and arc-cosine kernels, for t > 0.
  Kernel kernel(double q, double t) const;

  /// Whether g takes this value.
  bool reaches(double y) const;

  /// For t > 0 and a y that g reaches.
  Evidence evidence(double y, double omega, double t) const;

 private:
  double draw(double u, double chance) const;

  std::string name_;
  Piece below_{};
  Piece above_{};
  std::shared_ptr<const DiscreteOutput> discrete_;
};

/// Those of two pieces, which a hidden layer can have.
std::vector<std::string> activation_names();

/// All the built-in ones, which Y can have.
std::vector<std::string> output_activation_names();

/// The kinds that a user can define.
std::vector<std::string> activation_kinds();

/// The definition that gives the same y from `factor` times the input.
ActivationParameters for_input_times(ActivationParameters definition, double factor);

}  // namespace spinodal
