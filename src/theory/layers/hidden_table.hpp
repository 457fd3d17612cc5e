#pragma once

#include <memory>

#include "model/activation.hpp"
#include "model/prior.hpp"

namespace spinodal {

/// What a hidden value passes on in state evolution.
struct HiddenRisk {
  Risk risk;     ///< of u less its mean over the samples, for the layer that uses it
  double m_hat;  ///< for the layer that makes it
};

/// Averages for u = g(w), with w ~ N(omega, t) and omega ~ N(0, offset + q), when sqrt(s) u + N(0, 1) is seen. The
/// offset is the part of omega that all samples share. They are good to about 1e-7, and take a few microseconds.
class HiddenTable {
 public:
  explicit HiddenTable(const Activation& activation);

  const Activation& activation() const { return activation_; }

  HiddenRisk risk(double offset, double q, double t, double s) const;

  /// Between u and what is seen, given omega ~ N(0, q). Its derivative in s is half the error, and in q (at fixed q +
  /// t) it is -m_hat / 2.
  double information(double q, double t, double s) const;

 private:
  class Profile;

  Activation activation_;
  std::shared_ptr<const Profile> profile_;  ///< none for the linear activation
};

}  // namespace spinodal
