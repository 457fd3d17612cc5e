// In units of sqrt(t), every average is one over omega of a profile that depends on omega and on one signal-to-noise
// ratio, sigma. Far from omega = 0 the activation's kink is not felt, so the profile is that of a linear activation
// times the share of sloped pieces. Only the rest is tabulated, against log sigma, on a logarithmic grid of omega that
// resolves a Gaussian of any width.

#include "theory/layers/hidden_table.hpp"

#include <algorithm>
#include <cmath>
#include <deque>
#include <numbers>

#include "model/gaussian.hpp"
#include "model/hidden.hpp"
#include "model/quadrature.hpp"
#include "theory/memo.hpp"
#include "theory/table.hpp"

namespace spinodal {
namespace {

/// The grid of omega. Below its first node a profile is a parabola, and above its last it has died away.
constexpr double kFirstLogOmega = -8;
constexpr double kLogStep = 0.2;
constexpr int kNodes = 53;

/// The range of log sigma outside which the profiles, in their units, no longer change.
constexpr double kLeastLogSigma = -20;
constexpr double kMostLogSigma = 36;
constexpr double kMostLogSigmaOfSign = 6;

constexpr double kTolerance = 1e-8;
constexpr double kReach = 12;

enum Quantity : std::uint8_t { kMHat, kError, kInformation };

double omega_at(int node) { return std::exp(kFirstLogOmega + kLogStep * node); }

bool is_sign(const Activation& g) { return g.real_share() == 0; }

/// The scales of m_hat and of the error, which are their values for a linear activation.
double m_hat_unit(double sigma) { return 1 / (1 + 1 / sigma); }
double error_unit(const Activation& g, double sigma) {
  return is_sign(g) ? std::exp(-sigma / 2) / std::sqrt(1 + sigma) : 1 / (1 + sigma);
}

/// The three quantities at +omega and -omega, averaged, in their units and less their values far from 0.
Integrands profile_at(const Activation& g, double omega, double sigma) {
  const double root = std::sqrt(sigma);
  const double spread = std::sqrt(1 + sigma);
  Panels panels(-kReach - (is_sign(g) ? root : 0), kReach + root * (is_sign(g) ? 1 : omega + kReach));
  if (is_sign(g)) {
    const double tie = (positive_part(omega).log_mass - positive_part(-omega).log_mass) / (2 * root);
    panels.around(root, 2).around(-root, 2).around(tie, 2 / spread).around(-tie, 2 / spread);
  } else {
    panels.around(0, 2).around(root * omega, 2 * spread);
  }
  const std::array sides{omega, -omega};
  const std::span distinct(sides.data(), g.even() ? 1 : 2);
  const Integrands sum = panels.integrate(
      [&](double y) {
        Integrands terms{};
        for (const double side : distinct) {
          const HiddenPosterior at = hidden_posterior(g, side, 1, sigma, root * y);
          const double density = std::exp(at.log_fit - kLogSqrtTwoPi) / static_cast<double>(distinct.size());
          terms[kMHat] += density * at.g * at.g;
          terms[kError] += density * at.variance;
          terms[kInformation] -= density * at.log_fit;
        }
        return terms;
      },
      kTolerance);
  return {sum[kMHat] / m_hat_unit(sigma), sum[kError] / error_unit(g, sigma),
          sum[kInformation] - 0.5 - g.real_share() * std::log1p(sigma) / 2};
}

}  // namespace

class HiddenTable::Profile {
 public:
  explicit Profile(const Activation& g) : most_(is_sign(g) ? kMostLogSigmaOfSign : kMostLogSigma) {
    for (int node = 0; node <= kNodes; ++node) {
      const double omega = node < kNodes ? omega_at(node) : 0;
      const auto shared = std::make_shared<Memo<double, Integrands>>();  // one quadrature fills three tables
      for (const Quantity quantity : {kMHat, kError, kInformation}) {
        tables_.emplace_back(
            [=](double log_sigma) {
              return shared->get(log_sigma, [&] { return profile_at(g, omega, std::exp(log_sigma)); })[quantity];
            },
            kLeastLogSigma, most_, kTolerance);
      }
      const double pull = (positive_part(omega).shift + positive_part(-omega).shift) / 2;
      sign_gain_[node] = 1 / (pull * pull);
    }
  }

  double at(Quantity quantity, int node, double log_sigma) const {
    return tables_[3 * node + quantity](std::clamp(log_sigma, kLeastLogSigma, most_));
  }

  /// For a sign, the posterior mean moves by g_out times a factor that depends on omega alone. This is its square.
  double sign_gain(int node) const { return sign_gain_[node]; }

  /// The means over omega ~ N(0, kappa) of two profiles, given by node (the last is omega = 0), that tend to `far`.
  template <class Values>
  static std::array<double, 2> average(double kappa, double far, const Values& values) {
    // A Gaussian bump takes each from its value at 0 to `far`. What is left vanishes at both ends of the grid.
    const std::array<double, 2> centre = values(kNodes);
    const double log_stays = -0.5 * std::log1p(kappa);
    std::array<double, 2> mean{};
    for (std::size_t k = 0; k < 2; ++k) mean[k] = centre[k] * std::exp(log_stays) - far * std::expm1(log_stays);
    if (kappa == 0) return mean;

    const auto rest = [&](int node) {
      const double omega = omega_at(node);
      const double gone = -std::expm1(-omega * omega / 2);
      std::array<double, 2> left = values(node);
      for (std::size_t k = 0; k < 2; ++k) left[k] -= centre[k] + (far - centre[k]) * gone;
      return left;
    };
    const double log_width = std::log(kappa) / 2;
    const auto node_near = [](double log_omega) { return static_cast<int>((log_omega - kFirstLogOmega) / kLogStep); };
    const int first = node_near(std::min(log_width, 0.0) - 7.5);
    const int last = std::min(node_near(log_width + 2.5), kNodes - 1);
    const std::array<double, 2> innermost = rest(0);
    for (int node = first; node <= last; ++node) {
      const double z = std::exp(kFirstLogOmega + kLogStep * node - log_width);
      const double parabola = node < 0 ? std::exp(2 * kLogStep * node) : 1;
      const double weight = 2 * kLogStep * z * std::exp(-z * z / 2 - kLogSqrtTwoPi) * parabola;
      const std::array<double, 2> left = node > 0 ? rest(node) : innermost;
      for (std::size_t k = 0; k < 2; ++k) mean[k] += weight * left[k];
    }
    return mean;
  }

 private:
  double most_;
  std::deque<Table> tables_;  ///< three for each node
  std::array<double, kNodes + 1> sign_gain_{};
};

HiddenTable::HiddenTable(const Activation& activation) : activation_(activation) {
  if (activation.linear()) return;
  static Memo<std::string, std::shared_ptr<const Profile>> profiles;
  profile_ = profiles.get(activation.name(), [&] { return std::make_shared<const Profile>(activation); });
}

HiddenRisk HiddenTable::risk(double q, double t, double s) const {
  if (!profile_) return {{t / (1 + s * t), q + t * m_hat_unit(s * t)}, m_hat_unit(s * t) / t};
  const bool sign = is_sign(activation_);
  const double sigma = sign ? s : s * t;
  const double log_sigma = std::log(sigma);
  const auto means = Profile::average(q / t, activation_.real_share(), [&](int node) {
    return std::array{profile_->at(kMHat, node, log_sigma), profile_->at(kError, node, log_sigma)};
  });
  // Past the top of its table a sign is seen exactly, and m_hat no longer grows.
  const double gain = m_hat_unit(sign ? std::min(sigma, std::exp(kMostLogSigmaOfSign)) : sigma);
  const double m_hat = means[0] * gain / t;
  const double error = means[1] * error_unit(activation_, sigma) * (sign ? 1 : t);
  const double overlap = activation_.second_moment(q + t) - error;
  if (!sign || overlap > 0.01) return {{error, overlap}, m_hat};

  // A sign's overlap can be tiny. It is what omega gives, by the arcsine law, and what the signal adds.
  const auto added = Profile::average(q / t, 0, [&](int node) {
    return std::array{profile_->at(kMHat, node, log_sigma) * profile_->sign_gain(node), 0.0};
  });
  return {{error, 2 / std::numbers::pi * std::asin(q / (q + t)) + added[0] * gain}, m_hat};
}

double HiddenTable::information(double q, double t, double s) const {
  const double sigma = is_sign(activation_) ? s : s * t;
  const double linear = activation_.real_share() * std::log1p(sigma) / 2;
  if (!profile_) return linear;
  const double log_sigma = std::log(sigma);
  const auto rest = Profile::average(q / t, 0, [&](int node) {
    return std::array{profile_->at(kInformation, node, log_sigma), 0.0};
  });
  return linear + rest[0] * std::exp(std::min(log_sigma - kLeastLogSigma, 0.0));
}

}  // namespace spinodal
