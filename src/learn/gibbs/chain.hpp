#pragma once

#include <stop_token>

#include "learn/gibbs/draws.hpp"
#include "learn/start.hpp"

namespace spinodal::gibbs {

/// What fixes the posterior of F and X, but for the noise variance.
struct Target {
  const Matrix& y;  ///< NaN where unseen
  Belief f_prior;   ///< Gaussian entries, given the copy if there is one; a variance of 0 is a known matrix
  Prior x_prior;    ///< of the law "gaussian" or "binary"
};

/// One point of the chain.
struct State {
  Matrix f;
  Matrix x;
  Matrix z;         ///< f x / sqrt(R)
  Matrix residual;  ///< y - z, and 0 where y is unseen
};

/// A Markov chain, each of whose moves leaves the exact posterior as it is.
class Chain {
 public:
  Chain(const Target& target, Matrix f, Matrix x, std::uint64_t seed, std::stop_token stop = {});

  /// Makes every move once. False if the noise is too small for a covariance to be factored. Throws Interruption.
  bool sweep(double delta);

  /// Points an atom that does no work at what the others explain worst. This is no move of the chain.
  void replace_wasted_atom();

  const State& state() const { return state_; }
  void persist(Archive& archive) { archive(state_.f, state_.x, state_.z, state_.residual, draws_); }

 private:
  bool redraw_values(double delta);
  bool redraw_f(double delta);
  void rescale_atoms();
  void multiply_out();

  const Target& target_;
  double root_atoms_;
  Matrix seen_;         ///< 1 or 0 for each entry of Y; empty if all are seen
  Matrix seen_by_row_;  ///< its transpose
  State state_;
  Draws draws_;
  std::stop_token stop_;
};

}  // namespace spinodal::gibbs
