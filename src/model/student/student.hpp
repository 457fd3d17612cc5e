#pragma once

#include <cmath>
#include <optional>

#include "model/key.hpp"
#include "model/prior.hpp"
#include "model/student/penalty.hpp"

namespace spinodal {

/// What EM may change.
struct Beliefs {
  double rho = 1;
  double delta = 0;
  double x_variance = 1;
};

/// A student who samples exp(-beta H), where H sums a loss over Y and a penalty over X and F (docs/student.md).
struct Student {
  /// For parameters that validated() accepts. Without any key of [student] it is the teacher's match.
  explicit Student(const Parameters& parameters);

  /// Its penalty on X at other beliefs, if it learns.
  Penalty x_at(const Beliefs& now) const;

  /// The v that goes with a small error at a start, both as shares of the second moment: the error itself for a
  /// posterior, and otherwise its root, as for a threshold that is of the size of the noise.
  double informed_response(double error) const { return x_prior && beta == 1 ? error : std::sqrt(error); }

  bool knows_matrix() const { return eta == 0; }
  bool discrete() const { return x.discrete() && (knows_matrix() || f.discrete()); }  ///< in all that it infers
  bool learns() const { return learns_rho || learns_delta || learns_x_variance; }
  bool tempers_signs() const { return sign && (beta != 1 || parisi > 0); }  ///< its loss is no Channel's
  bool breaks_symmetry() const { return parisi > 0 || equilibrium; }

  Beliefs beliefs;
  double eta;
  double beta;
  bool sign;                     ///< the loss is -log cdf(y z / sqrt(delta)), and not (y - z)^2 / (2 delta)
  std::optional<Prior> x_prior;  ///< unless it has a penalty or a sphere
  Penalty x;
  Penalty f;

  bool learns_rho = false;
  bool learns_delta = false;
  bool learns_x_variance = false;

  double parisi = 0;  ///< p, if it is given
  bool equilibrium = false;
};

/// Why this student, or this student of this teacher, is not served. The keys must each be in their range.
std::optional<KeyError> student_conflict(const Parameters& parameters);

/// Throws InputError unless each key of Parameters::student exists and is in its range.
void check_student_keys(const Parameters& parameters);

}  // namespace spinodal
