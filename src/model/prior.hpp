#pragma once

#include <array>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "model/law.hpp"

namespace spinodal {

/// Of the density P(x) exp(-a x^2 / 2 + b x) / Z.
struct Posterior {
  double mean;
  double variance;
  double log_z;
  double active;  ///< probability that x is not 0
};

/// How well x can be told from sqrt(s) x + N(0, 1). The two add up to the second moment, but each comes from its own
/// integral, so the smaller keeps its digits.
struct Risk {
  double error;    ///< mmse(s)
  double overlap;  ///< the mean square of the posterior mean
};

/// The law of an entry: 0 with probability 1 - density, and otherwise drawn from a Law.
/// One object serves sampling, state evolution and AMP.
class Prior {
 public:
  /// `law` is one of law_names(). Only the Gaussian takes a `shift` of its mean.
  Prior(const std::string& law, double density, double shift = 0);

  const std::string& law() const { return name_; }
  double density() const { return density_; }
  double shift() const { return shift_; }
  double mean() const { return density_ * law_->mean(); }
  double second_moment() const { return density_ * law_->second_moment(); }
  double variance() const { return unit_normal() ? 1 : second_moment() - mean() * mean(); }

  /// Renyi's: the share of the entries that are real numbers rather than one of a few values: the limit of s mmse(s).
  double information_dimension() const { return law_->values().empty() ? density_ : 0; }
  bool gauss_bernoulli() const { return name_ == "gaussian" && shift_ == 0; }
  bool unit_normal() const { return name_ == "gaussian" && density_ == 1; }  ///< of any mean
  bool standard_normal() const { return gauss_bernoulli() && density_ == 1; }

  /// The entry that belongs to a uniform number in (0, 1).
  double sample(double u) const { return u < density_ ? law_->quantile(u / density_) : 0; }

  /// For a >= 0.
  Posterior posterior(double a, double b) const;

  /// The posterior's mean and variance for a block of entries, in float or double.
  template <class T>
  void denoise(std::span<const T> a, std::span<const T> b, std::span<T> mean, std::span<T> variance) const;

  /// For s in [0, inf], to about 1e-12 relative. Each is a quadrature, so tabulate them for a sweep.
  Risk risk(double s) const;
  Risk centred_risk(double s) const;   ///< of x less its mean
  double information(double s) const;  ///< mutual information in nats; its derivative is mmse / 2

 private:
  Tilted tilt(double a, double b) const;
  std::array<double, 3> averages(double s) const;
  double sharpest_snr() const;

  std::string name_;
  double density_;
  double shift_;
  double log_on_;
  double log_off_;
  std::shared_ptr<const Law> law_;
};

}  // namespace spinodal
