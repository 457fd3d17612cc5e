#pragma once

#include <memory>
#include <vector>

#include "theory/curve.hpp"
#include "theory/equations.hpp"

namespace spinodal {

/// A model of one layer at a given alpha and pi, one of which a curve takes over as its control.
struct Problem {
  explicit Problem(const Parameters& parameters)
      : equations(parameters), alpha(parameters.alpha), pi(parameters.pi), eta(parameters.eta) {}

  bool known_matrix() const { return eta == 0; }

  Equations equations;
  double alpha;
  double pi;
  double eta;
};

using SharedProblem = std::shared_ptr<const Problem>;

/// A curve whose points are states of a Problem.
class StateCurve : public Curve {
 public:
  explicit StateCurve(SharedProblem problem) : problem_(std::move(problem)) {}

  virtual State state(double t, double control) const = 0;

  Errors errors(double t, double control) const final { return equations().errors(state(t, control)); }

  double free_entropy(double t, double control) const final {
    const bool known = problem_->known_matrix();
    return equations().free_entropy(state(t, control), known ? control : problem_->alpha,
                                    known ? problem_->pi : control);
  }

 protected:
  const Problem& problem() const { return *problem_; }
  const Equations& equations() const { return problem_->equations; }

 private:
  SharedProblem problem_;
};

/// A range of log s_X over which pi is positive and finite, with the limits of pi at its ends.
struct Window {
  Node from;
  Node to;
  bool open_below = false;  ///< it begins at s_X = 0, for which `from` stands in
  bool open_above = false;  ///< it ends at s_X = inf
};

}  // namespace spinodal
