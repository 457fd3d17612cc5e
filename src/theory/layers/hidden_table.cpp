// In units of sqrt(t), every average is one over omega of a profile that depends on omega and on one signal-to-noise
// ratio, sigma. Far from omega = 0 the activation's kink is not felt, so the profile is that of a linear activation
// times the share of sloped pieces. Only the rest is tabulated, against log sigma, on a logarithmic grid of omega that
// resolves a Gaussian of any width.

#include "theory/layers/hidden_table.hpp"

#include <algorithm>
#include <cmath>
#include <deque>

#include "model/hidden.hpp"
#include "numerics/gaussian.hpp"
#include "numerics/memo.hpp"
#include "numerics/quadrature.hpp"
#include "numerics/table.hpp"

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

enum Quantity : std::uint8_t { kMHat, kError, kGain, kInformation };  // the gain is what s adds to the overlap

double omega_at(int node) { return std::exp(kFirstLogOmega + kLogStep * node); }

bool is_sign(const Activation& g) { return g.information_dimension() == 0; }

/// The scales of m_hat and of the error, which are their values for a linear activation.
double m_hat_unit(double sigma) { return 1 / (1 + 1 / sigma); }
double error_unit(const Activation& g, double sigma) {
  return is_sign(g) ? std::exp(-sigma / 2) / std::sqrt(1 + sigma) : 1 / (1 + sigma);
}

/// The mean over what is seen, and over +omega and -omega, of terms(posterior, the mean of u without it).
template <class Terms>
Integrands mean_over_signal(const Activation& g, double omega, double sigma, const Terms& terms) {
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
  const std::array unseen{hidden_posterior(g, omega, 1, 0, 0).mean, hidden_posterior(g, -omega, 1, 0, 0).mean};
  return panels.integrate(
      [&](double y) {
        Integrands sum{};
        for (std::size_t side = 0; side < distinct.size(); ++side) {
          const HiddenPosterior at = hidden_posterior(g, distinct[side], 1, sigma, root * y);
          const double density = std::exp(at.log_fit - kLogSqrtTwoPi) / static_cast<double>(distinct.size());
          const Integrands values = terms(at, unseen[side]);
          for (std::size_t k = 0; k < sum.size(); ++k) sum[k] += density * values[k];
        }
        return sum;
      },
      kTolerance);
}

/// The first three quantities, in their units.
Integrands risks_at(const Activation& g, double omega, double sigma) {
  const Integrands sum = mean_over_signal(g, omega, sigma, [](const HiddenPosterior& at, double unseen) {
    return Integrands{at.g * at.g, at.variance, (at.mean - unseen) * (at.mean - unseen)};
  });
  return {sum[kMHat] / m_hat_unit(sigma), sum[kError] / error_unit(g, sigma), sum[kGain] / m_hat_unit(sigma)};
}

/// The information, less its value far from omega = 0.
double information_at(const Activation& g, double omega, double sigma) {
  const auto surprise = [](const HiddenPosterior& at, double /*unseen*/) { return Integrands{-at.log_fit}; };
  return mean_over_signal(g, omega, sigma, surprise)[0] - 0.5 - g.information_dimension() * std::log1p(sigma) / 2;
}

/// What q adds to the kernel, without the cancellation at a small q.
double kernel_growth(const Activation& g, double offset, double q, double t) {
  constexpr double kSmall = 1e-4;
  if (q < kSmall * t) return q * g.kernel(offset + q / 2, t + q / 2).slope;
  return g.kernel(offset + q, t).value - g.kernel(offset, q + t).value;
}

}  // namespace

class HiddenTable::Profile {
 public:
  explicit Profile(const Activation& g) : most_(is_sign(g) ? kMostLogSigmaOfSign : kMostLogSigma) {
    for (int node = 0; node <= kNodes; ++node) {
      const double omega = node < kNodes ? omega_at(node) : 0;
      const auto shared = std::make_shared<Memo<double, Integrands>>();  // one quadrature fills three tables
      for (const Quantity quantity : {kMHat, kError, kGain}) {
        tables_.emplace_back(
            [=](double log_sigma) {
              return shared->get(log_sigma, [&] { return risks_at(g, omega, std::exp(log_sigma)); })[quantity];
            },
            kLeastLogSigma, most_, kTolerance);
      }
      tables_.emplace_back([=](double log_sigma) { return information_at(g, omega, std::exp(log_sigma)); },
                           kLeastLogSigma, most_, kTolerance);
    }
  }

  double at(Quantity quantity, int node, double log_sigma) const {
    return tables_[4 * node + quantity](std::clamp(log_sigma, kLeastLogSigma, most_));
  }

  /// The means over omega ~ N(0, kappa) of some profiles, given by node (the last is omega = 0), that tend to `far`.
  template <class Values>
  static auto average(double kappa, double far, const Values& values) {
    // A Gaussian bump takes each from its value at 0 to `far`. What is left vanishes at both ends of the grid.
    const auto centre = values(kNodes);
    const double log_stays = -0.5 * std::log1p(kappa);
    auto mean = centre;
    for (std::size_t k = 0; k < centre.size(); ++k)
      mean[k] = centre[k] * std::exp(log_stays) - far * std::expm1(log_stays);
    if (kappa == 0) return mean;

    const auto rest = [&](int node) {
      const double omega = omega_at(node);
      const double gone = -std::expm1(-omega * omega / 2);
      auto left = values(node);
      for (std::size_t k = 0; k < centre.size(); ++k) left[k] -= centre[k] + (far - centre[k]) * gone;
      return left;
    };
    const double log_width = std::log(kappa) / 2;
    const auto node_near = [](double log_omega) { return static_cast<int>((log_omega - kFirstLogOmega) / kLogStep); };
    const int first = node_near(std::min(log_width, 0.0) - 7.5);
    const int last = std::min(node_near(log_width + 2.5), kNodes - 1);
    const auto innermost = rest(0);
    for (int node = first; node <= last; ++node) {
      const double z = std::exp(kFirstLogOmega + kLogStep * node - log_width);
      const double parabola = node < 0 ? std::exp(2 * kLogStep * node) : 1;
      const double weight = 2 * kLogStep * z * std::exp(-z * z / 2 - kLogSqrtTwoPi) * parabola;
      const auto left = node > 0 ? rest(node) : innermost;
      for (std::size_t k = 0; k < centre.size(); ++k) mean[k] += weight * left[k];
    }
    return mean;
  }

 private:
  double most_;
  std::deque<Table> tables_;  ///< four for each node
};

HiddenTable::HiddenTable(const Activation& activation) : activation_(activation) {
  if (activation.linear()) return;
  static Memo<std::string, std::shared_ptr<const Profile>> profiles;
  profile_ = profiles.get(activation.name(), [&] { return std::make_shared<const Profile>(activation); });
}

HiddenRisk HiddenTable::risk(double offset, double q, double t, double s) const {
  if (!profile_) return {{t / (1 + s * t), q + t * m_hat_unit(s * t)}, m_hat_unit(s * t) / t};
  const bool sign = is_sign(activation_);
  const double sigma = sign ? s : s * t;
  const double log_sigma = std::log(sigma);
  const auto means = Profile::average((offset + q) / t, activation_.information_dimension(), [&](int node) {
    return std::array{profile_->at(kMHat, node, log_sigma), profile_->at(kError, node, log_sigma),
                      profile_->at(kGain, node, log_sigma)};
  });
  // Past the top of its table a sign is seen exactly, and nothing grows any more.
  const double unit = m_hat_unit(sign ? std::min(sigma, std::exp(kMostLogSigmaOfSign)) : sigma);
  const double spread = sign ? 1 : t;
  return {{.error = means[kError] * error_unit(activation_, sigma) * spread,
           .overlap = kernel_growth(activation_, offset, q, t) + means[kGain] * unit * spread},
          means[kMHat] * unit / t};
}

double HiddenTable::information(double q, double t, double s) const {
  const double sigma = is_sign(activation_) ? s : s * t;
  const double linear = activation_.information_dimension() * std::log1p(sigma) / 2;
  if (!profile_) return linear;
  const double log_sigma = std::log(sigma);
  const auto rest =
      Profile::average(q / t, 0, [&](int node) { return std::array{profile_->at(kInformation, node, log_sigma)}; });
  return linear + rest[0] * std::exp(std::min(log_sigma - kLeastLogSigma, 0.0));
}

}  // namespace spinodal
