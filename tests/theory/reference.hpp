#pragma once

// A second solver for Gaussian F, Gauss-Bernoulli X and Gaussian noise, which shares no code and no method with the
// library: long double, Gauss-Legendre panels, no tables, and all roots at a given pi by a dense search.

#include <algorithm>
#include <boost/math/quadrature/gauss.hpp>
#include <boost/math/tools/minima.hpp>
#include <boost/math/tools/toms748_solve.hpp>
#include <cmath>
#include <limits>
#include <map>
#include <numbers>
#include <vector>

#include "spinodal/parameters.hpp"

namespace reference {

using Real = long double;

/// What sqrt(s) x + N(0, 1) tells about x.
struct Scalar {
  Real s;
  Real error;
  Real overlap;
};

class GaussBernoulli {
 public:
  explicit GaussBernoulli(Real rho) : rho_(rho) {
    for (int i = -1000; i <= 1750; ++i) grid_.push_back(at(std::exp(0.04L * i)));
  }

  const std::vector<Scalar>& grid() const { return grid_; }

  Scalar at(Real s) const {
    if (rho_ == 1) return {s, 1 / (1 + s), s / (1 + s)};
    const auto missed = [&](Real z) { return z * z / (1 + std::exp(s * z * z / 2 - level(s))); };
    const auto found = [&](Real z) { return z * z / (1 + std::exp(level(s) - s * z * z / 2)); };
    const Real share = s < 1 ? 1 - mean(s, found) : mean(s, missed);
    return {s, rho_ * (1 + s * share) / (1 + s), rho_ * s * (1 - share) / (1 + s)};
  }

  /// The entropy of y less that of the noise, with the mean taken over each of the two Gaussians that y comes from.
  Real information(Real s) const {
    if (rho_ == 1) return std::log1p(s) / 2;
    const Real if_zero = mean(
        s / (1 + s), [&](Real z) { return soft(s / (1 + s) * z * z / 2 - level(s)); }, level(s));
    const Real if_not = mean(s, [&](Real z) { return soft(level(s) - s * z * z / 2); });
    return rho_ * (std::log1p(s) / 2 - std::log(rho_) - if_not) - (1 - rho_) * (std::log1p(-rho_) + if_zero);
  }

 private:
  static Real soft(Real x) { return std::max(x, 0.0L) + std::log1p(std::exp(-std::abs(x))); }
  Real level(Real s) const { return std::log((1 - rho_) / rho_) + std::log1p(s) / 2; }

  template <class Function>
  Real mean(Real s, const Function& f) const {
    return mean(s, f, level(s));
  }

  /// Over z ~ N(0, 1), of a function that steps where s z^2 / 2 is `step`. Panels grow away from there.
  template <class Function>
  static Real mean(Real s, const Function& f, Real step) {
    constexpr Real kReach = 13;
    std::vector<Real> cuts{0, 2, 5, kReach};
    for (const Real beyond : {-12, -4, 0, 4, 12, 28, 60}) {
      const Real z2 = 2 * (std::max(step, 0.0L) + beyond) / s;
      if (z2 > 0 && z2 < kReach * kReach) cuts.push_back(std::sqrt(z2));
    }
    std::ranges::sort(cuts);
    const auto weighted = [&](Real z) { return f(z) * std::exp(-z * z / 2); };
    Real sum = 0;
    for (std::size_t i = 1; i < cuts.size(); ++i) {
      sum += boost::math::quadrature::gauss<Real, 20>::integrate(weighted, cuts[i - 1], cuts[i]);
    }
    return sum * std::sqrt(2 / std::numbers::pi_v<Real>);
  }

  Real rho_;
  std::vector<Scalar> grid_;
};

struct Point {
  Real x, f, z;
  Real free_entropy;
  int branch;  ///< how many times pi(s) has fallen before it; kExact for exact recovery
};

inline constexpr int kExact = 100;

/// Every fixed point of one model, at any pi.
class Solver {
 public:
  explicit Solver(const spinodal::Parameters& p)
      : prior_(prior(p.rho)), alpha_(p.alpha), rho_(p.rho), delta_(p.delta), copy_(1 / p.eta), seen_(p.observed) {
    const std::vector<Scalar>& grid = prior_.grid();
    std::size_t extreme = 0;
    Real sign = 1;
    if (copy_ == 0) sign = slack(grid[600]) > slack(grid[0]) ? -1 : 1;
    if (copy_ == 0 && sign < 0) turns_.push_back({grid[0], true, 1 / slack(grid[0])});
    // A turn counts once pi has come back from it by more than rounding.
    for (std::size_t i = 1; i < grid.size(); ++i) {
      const Real gain = sign * (bent(grid[i]) - bent(grid[extreme]));
      if (gain < -1e-15L * std::abs(bent(grid[i])) && extreme > 0) {
        const auto depth = [&](Real t) { return -sign * bent(prior_.at(std::exp(t))); };
        const Real t = boost::math::tools::brent_find_minima(depth, std::log(grid[extreme - 1].s),
                                                             std::log(grid[extreme + 1].s), 32)
                           .first;
        const Scalar x = prior_.at(std::exp(t));
        turns_.push_back({x, sign > 0, 1 / slack(x)});
        sign = -sign;
        extreme = i;
      } else if (gain >= 0) {
        extreme = i;
      }
    }
    nodes_ = grid;
    for (const Turn& turn : turns_) nodes_.push_back(turn.x);
    std::ranges::sort(nodes_, {}, &Scalar::s);
  }

  /// The turning points at which pi is positive and finite.
  std::vector<double> spinodals() const {
    std::vector<double> found;
    for (const Turn& turn : turns_) {
      if (turn.pi > 0 && margin(turn.x) > 0) found.push_back(static_cast<double>(turn.pi));
    }
    return found;
  }

  /// From the largest error to the smallest.
  std::vector<Point> stable_points(Real pi) const {
    std::vector<Point> points;
    Real before = growth(nodes_.front(), pi);
    if (before < 0) points.push_back(point({0, rho_, 0}, pi));
    for (std::size_t i = 1; i < nodes_.size(); ++i) {
      const Real here = growth(nodes_[i], pi);
      if (before >= 0 && here < 0) {
        std::uintmax_t steps = 100;
        const auto root = boost::math::tools::toms748_solve([&](Real s) { return growth(prior_.at(s), pi); },
                                                            nodes_[i - 1].s, nodes_[i].s, before, here,
                                                            boost::math::tools::eps_tolerance<Real>(48), steps);
        points.push_back(point(prior_.at((root.first + root.second) / 2), pi));
      }
      before = here;
    }
    if (before >= 0) points.push_back({0, 0, 0, std::numeric_limits<Real>::infinity(), kExact});
    return points;
  }

 private:
  struct Turn {
    Scalar x;
    bool peak;
    Real pi;
  };

  static const GaussBernoulli& prior(double rho) {
    static std::map<double, GaussBernoulli> priors;
    return priors.try_emplace(rho, rho).first->second;
  }

  /// pi(s) is need / margin.
  Real margin(const Scalar& x) const { return alpha_ * seen_ - x.s * (delta_ + x.error); }
  Real need(const Scalar& x) const {
    const Real d = delta_ + rho_;
    return (x.s * d - copy_ * margin(x)) * alpha_ * d / ((alpha_ * seen_ + x.s * x.overlap) * x.overlap);
  }
  Real slack(const Scalar& x) const { return margin(x) / need(x); }

  /// Rises with pi, and passes smoothly through pi = 0 and pi = inf.
  Real bent(const Scalar& x) const { return std::atan2(need(x), margin(x)); }

  /// s_F - 1/eta given X: the positive root of u = pi m_X seen / (delta + E_X + m_X / (1 + 1/eta + u)).
  Real f_snr(const Scalar& x, Real pi) const {
    const Real a = delta_ + x.error;
    const Real drive = pi * seen_ * x.overlap;
    const Real b = a * (1 + copy_) + x.overlap - drive;
    const Real root = std::sqrt(b * b + 4 * a * drive * (1 + copy_));
    return b > 0 ? 2 * drive * (1 + copy_) / (b + root) : (root - b) / (2 * a);
  }

  /// By what share one round of state evolution, with F solved for, raises s_X.
  Real growth(const Scalar& x, Real pi) const {
    const Real s_f = f_snr(x, pi) + copy_;
    return alpha_ * seen_ * s_f / ((1 + s_f) * (delta_ + x.error) + x.overlap) / x.s - 1;
  }

  Point point(const Scalar& x, Real pi) const {
    const Real u = f_snr(x, pi);
    const Real f = 1 / (1 + copy_ + u);
    const Real v = x.error + f * x.overlap;
    const Real entropy = -alpha_ * pi * seen_ / 2 * std::log(delta_ + v) + alpha_ * (u * f + std::log(f)) / 2 +
                         (x.s > 0 ? pi * (x.s * x.error / 2 - prior_.information(x.s)) : 0);
    const auto peaks = std::ranges::count_if(turns_, [&](const Turn& turn) { return turn.peak && turn.x.s < x.s; });
    return {x.error, f, v * (delta_ + (1 - seen_) * v) / (delta_ + v), entropy, static_cast<int>(peaks)};
  }

  const GaussBernoulli& prior_;
  Real alpha_, rho_, delta_, copy_, seen_;
  std::vector<Turn> turns_;
  std::vector<Scalar> nodes_;
};

}  // namespace reference
