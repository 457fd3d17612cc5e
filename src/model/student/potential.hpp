#pragma once

namespace spinodal {

/// A student's one-variable problem at a value of its argument: phi(B) for an entry of a factor, or phi_out(omega) for
/// an entry of Y. Each is 1/beta times the log of an integral, so it stays finite in the ground state.
struct Potential {
  double value = 0;
  double first = 0;      ///< derivative: the estimate of the entry, or g
  double second = 0;     ///< derivative: c, which is beta times the variance, or -h
  double entropy = 0;    ///< -beta^2 d value / d beta. A density's is left out in the ground state, where it is -inf.
  double cost = 0;       ///< the mean of the penalty
  double zero = 0;       ///< the probability of the mass at 0
  double stiffness = 0;  ///< the penalty's second derivative in the deepest well
};

/// Where a potential's second derivative changes fast.
struct Bend {
  double at;
  double width;     ///< 0 for a corner
  double jump = 0;  ///< of the first derivative, at a corner
};

/// About where exp(p potential) times a Gaussian has a maximum.
struct Peak {
  double at = 0;
  double width = 0;
  double height = 0;  ///< the log of the weight there, once it is known
};

}  // namespace spinodal
