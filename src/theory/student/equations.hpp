#pragma once

#include "model/student/student.hpp"
#include "spinodal/solve.hpp"
#include "theory/student/factor.hpp"
#include "theory/student/output.hpp"

namespace spinodal::student {

/// An entropy within this of 0 may be 0.
inline constexpr double kEntropyRounding = 1e-9;

/// All that a step of state evolution starts from.
struct State {
  Overlaps x;
  Overlaps f;
  Beliefs beliefs;
};

/// The state evolution of a mismatched student (docs/student.md), with one step of breaking if p > 0.
class Equations {
 public:
  /// For parameters that validated() accepts.
  explicit Equations(const Parameters& parameters);

  Equations at_parisi(double p) const;

  const Student& student() const { return student_; }
  const Output& output() const { return output_; }
  double p() const { return output_.p; }

  /// What is added to V where the student assumes no noise, so that V may fall to 0.
  double least_response() const { return least_response_; }

  /// The share of a step that does not overshoot.
  double damping() const { return student_.knows_matrix() ? 1 : 1 / (2 + alpha_ + pi_); }

  /// Replica symmetric ones.
  State blind_start() const;
  State informed_start() const;

  State step(const State& state) const;

  /// What a fixed point predicts.
  StudentState report(const State& state) const;

 private:
  /// A step, with all that it finds on the way.
  struct Pass {
    OutputAverages out;
    Fields x_fields;
    Fields f_fields;  ///< without the copy's
    FactorAverages x;
    FactorAverages f;
  };

  OutputAverages output_at(const State& state, bool with_entropy) const;
  Pass pass(const State& state, bool with_entropy) const;
  double replicon(const State& state, const Pass& at) const;
  double free_entropy(const Pass& at) const;
  double entropy(const Pass& at) const;

  Student student_;
  Prior x_prior_;
  Prior f_prior_;
  double alpha_;
  double pi_;
  double eta_;
  Output output_;
  Fields copy_;
  double least_response_;
};

}  // namespace spinodal::student
