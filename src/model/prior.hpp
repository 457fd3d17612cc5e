#pragma once

#include <array>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "model/law.hpp"
#include "spinodal/parameters.hpp"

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

  /// For a mixture that validated() accepts.
  Prior(const Mixture& law, double density);

  Prior with_density(double density) const { return {name_, law_, density}; }

  /// What the law is, but for a shift: the name of a built-in one that it equals, or else its numbers.
  const std::string& name() const { return name_; }
  const Law& law() const { return *law_; }
  double density() const { return density_; }
  double mean() const { return density_ * law_->mean(); }
  double second_moment() const { return density_ * law_->second_moment(); }
  double variance() const { return variance_; }

  /// The prior as a mixture of Gaussians, if its law is one. The zeros come last, unless the density is 1.
  const std::vector<Part>& parts() const { return parts_; }

  /// The largest mean square of a part, and the least variance or squared distance of point masses. The error has its
  /// features where s lies between their inverses.
  double coarsest_scale() const { return coarsest_; }
  double finest_scale() const { return finest_; }

  /// Renyi's: the share of the entries that are real numbers rather than one of a few values: the limit of s mmse(s).
  double information_dimension() const { return dimension_; }

  bool normal_law() const { return parts_.size() == (density_ < 1 ? 2 : 1) && parts_[0].variance > 0; }
  bool unit_normal_law() const { return normal_law() && parts_[0].variance == 1; }  ///< of any mean
  bool gauss_bernoulli() const { return unit_normal_law() && parts_[0].mean == 0; }
  bool normal() const { return normal_law() && density_ == 1; }
  bool unit_normal() const { return unit_normal_law() && density_ == 1; }
  bool standard_normal() const { return gauss_bernoulli() && density_ == 1; }

  /// The entry that belongs to a uniform number in (0, 1).
  double sample(double u) const { return u < density_ ? law_->sample(u / density_) : 0; }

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
  Prior(std::string name, std::shared_ptr<const Law> law, double density);
  Prior(const std::shared_ptr<const Law>& mixture, double density);

  Tilted tilt(double a, double b) const;
  std::array<double, 3> averages(double s) const;
  double sharpest_snr() const;

  std::string name_;
  std::shared_ptr<const Law> law_;
  double density_;
  double log_on_;
  double log_off_;
  std::vector<Part> parts_;
  double variance_;
  double dimension_;
  double coarsest_;
  double finest_;
};

}  // namespace spinodal
