#pragma once

#include <limits>
#include <string>
#include <vector>

namespace spinodal {

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();
inline constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();

/// A hidden layer, H = g(F H' / sqrt(size of H') + noise), where H' is X or the next layer inward. F is Gaussian.
struct LayerParameters {
  double width = kNaN;  ///< size of the layer's output over R; required
  std::string activation = "linear";
  double delta = 0;
  double eta = kInfinity;

  bool operator==(const LayerParameters&) const = default;
};

/// The model Y = g(F X / sqrt(R) + sqrt(delta) W), with F of size N x R and X of size R x P.
/// The members are the [model] keys of a job file. NaN marks one that must be given.
struct Parameters {
  double alpha = kNaN;                  ///< N / R
  double pi = kNaN;                     ///< P / R
  double rho = 1;                       ///< share of non-zero entries of X
  double delta = kNaN;                  ///< noise variance
  double eta = kInfinity;               ///< uncertainty of the student's copy of F; 0 is a known matrix
  double observed = 1;                  ///< share of Y that is seen
  std::string x_prior = "gaussian";     ///< gaussian, binary, exponential or laplace
  std::string f_prior = "gaussian";     ///< gaussian or binary
  double f_rho = 1;                     ///< share of non-zero entries of F
  double x_mean = 0;                    ///< mean of the Gaussian part of X
  std::string activation = "linear";    ///< linear, sign, relu or abs
  std::string outliers = "entries";     ///< entries or rows
  double outlier_share = 0;             ///< share of them that have another noise variance
  double outlier_delta = 1;             ///< that variance
  std::vector<LayerParameters> layers;  ///< hidden layers from Y inward: layer2, layer3 and so on

  bool operator==(const Parameters&) const = default;
};

/// Mean squared errors of an entry. NaN marks one that does not apply or could not be computed.
struct Errors {
  double x = kNaN;
  double f = kNaN;              ///< the outermost matrix
  double z = kNaN;              ///< Z = F X / sqrt(R), over all entries, seen or not
  std::vector<double> inner_f;  ///< the matrices of layer2, layer3 and so on
};

}  // namespace spinodal
