#pragma once

#include <optional>
#include <span>
#include <vector>

#include "model/activation.hpp"

namespace spinodal {

/// One component of the noise that is added to z before the activation.
struct Noise {
  double share;
  double variance;
};

/// What y says about z ~ N(omega, v). The posterior mean of z is omega + v g.
struct Response {
  double log_z;     ///< log Z_out
  double g;         ///< g_out = d log Z_out / d omega
  double h;         ///< -d g_out / d omega; negative where the likelihood is not log-concave
  double variance;  ///< of z given y: v - v^2 h
};

/// Sums of g^2 and of h. Half their difference is the slope of the log-likelihood in a noise variance.
struct Residuals {
  double g2 = 0;
  double h = 0;

  void operator+=(const Residuals& more) {
    g2 += more.g2;
    h += more.h;
  }

  /// 1 on average if the noise is right. Nothing if no entry counts.
  std::optional<double> misfit() const { return h > 0 ? std::optional(g2 / h) : std::nullopt; }
};

/// Averages over omega ~ N(0, q), z ~ N(omega, v) and y, unseen entries included.
struct ChannelRisk {
  double m_hat;    ///< E[g_out^2]
  double z_error;  ///< v - v^2 m_hat, from its own integral
  double psi;      ///< E log Z_out; at fixed q + v its derivative in q is m_hat / 2
};

/// y = g(z + noise), seen with some probability. Activation, noise and masking compose here, and the one object
/// serves sampling, state evolution and AMP.
class Channel {
 public:
  Channel(Activation activation, const std::vector<Noise>& noises, double observed);

  const Activation& activation() const { return activation_; }
  const std::vector<Noise>& noises() const { return noises_; }  ///< distinct variances, each with a share > 0
  double observed() const { return observed_; }

  /// Linear with one noise variance, so that m_hat = observed / (delta + v).
  bool gaussian() const { return activation_.linear() && noises_.size() == 1; }

  /// Of what y tells about z: the share of all entries that give z exactly: the limit of v m_hat as v falls to 0.
  double information_dimension() const;

  /// An entry of Y, or NaN if it is unseen, from one standard normal number and two uniform ones.
  double sample(double z, double normal, double which_noise, double whether_seen) const;

  /// For v plus each noise variance > 0. An unseen y (NaN) gives g = h = 0.
  Response respond(double y, double omega, double v) const;

  /// For the first noise: g^2 and h if the entry has that one, times the probability that it has.
  Residuals residuals(double y, double omega, double v) const;

  /// g_out and h for a block of entries, in float or double.
  template <class T>
  void respond(std::span<const T> y, std::span<const T> omega, std::span<const T> v, std::span<T> g,
               std::span<T> h) const;

  /// For q >= 0 and v plus each noise variance > 0, to about 1e-10 relative. Unless gaussian(), each is a quadrature
  /// in one or two dimensions, so tabulate them for a sweep.
  ChannelRisk risk(double q, double v) const;
  double psi(double q, double v) const { return risk(q, v).psi; }

 private:
  Activation activation_;
  std::vector<Noise> noises_;
  double observed_;
};

}  // namespace spinodal
