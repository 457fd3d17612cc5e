#pragma once

#include <vector>

#include "theory/state_curve.hpp"
#include "theory/system.hpp"

namespace spinodal {

/// One layer with two classes of rows, against pi. One s_X can then have several solutions, so there is no closed form.
/// The ratios are s_X and each class's s_F - 1/eta.
class TwoClasses final : public System {
 public:
  explicit TwoClasses(SharedProblem problem) : problem_(std::move(problem)) {}

  State state(LogSnrs snrs) const;

  std::vector<double> step(LogSnrs snrs, double pi) const override;
  double roughness() const override { return problem_->equations.accuracy(); }
  Errors errors(LogSnrs snrs) const override { return problem_->equations.errors(state(snrs)); }
  double free_entropy(LogSnrs snrs, double pi) const override {
    return problem_->equations.free_entropy(state(snrs), problem_->alpha, pi);
  }

 private:
  SharedProblem problem_;
};

/// Those of any curves that turn back to the lower end of the window, and then those of the one that crosses it. Throws
/// LostCurve.
std::vector<Branch> two_class_branches(const SharedProblem& problem, const Window& window);

}  // namespace spinodal
