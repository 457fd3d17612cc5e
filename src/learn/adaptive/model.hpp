#pragma once

#include <vector>

#include "spinodal/matrix.hpp"

namespace spinodal::adaptive {

/// A model that real data can follow (docs/fit.md, "The method"):
///
///     y_ip = mean_i + sum_k atoms_ik x_kp + N(0, noise_i t_p)
///     x_kp = N(centre_ck, variance_ck s_p) with probability density_ck, and else 0
///
/// where c is the class of sample p. 1 / s_p and 1 / t_p have gamma laws of mean 1. Each sample thus has a scale and a
/// noise of its own, and the smaller the shapes of these laws, the more the samples differ.
struct Model {
  Matrix atoms;
  std::vector<double> mean;  ///< empty if there is none
  std::vector<double> noise;
  std::vector<double> share;  ///< of each class
  Matrix density;             ///< classes x atoms, as are the next two
  Matrix centre;
  Matrix variance;
  double scale_shape = 3;
  double noise_shape = 4;
  bool positive_codes = false;  ///< the Gaussian is folded
  bool positive_atoms = false;
};

}  // namespace spinodal::adaptive
