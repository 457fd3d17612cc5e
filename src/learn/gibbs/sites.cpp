#include "learn/gibbs/sites.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "learn/learner.hpp"
#include "numerics/products.hpp"
#include "numerics/vectors.hpp"

namespace spinodal::gibbs {
namespace {

/// Samples side by side, so that the sums over the rows of Y run in vector registers and stay in the first cache.
constexpr Index kTile = 16;
using Lanes = std::array<double, kTile>;

// Each kind of site draws from P(x) exp(-a x^2 / 2 + b x), given a uniform number u. An exponential that overflows
// gives the right answer.

class GaussianSite {
 public:
  GaussianSite(const Prior& prior, double a)
      : mean_(prior.law().mean()),
        variance_(1 / (1 + a)),
        log_off_(std::log((1 - prior.density()) / prior.density() * std::sqrt(1 + a)) + mean_ * mean_ / 2) {}

  double draw(double b, double now, double u, Draws& draws) const {
    const double pull = b + mean_;
    if (u * (1 + std::exp(log_off_ - pull * pull * variance_ / 2)) >= 1) return 0;
    return now != 0 ? now : pull * variance_ + std::sqrt(variance_) * draws.normal();
  }

 private:
  double mean_;
  double variance_;
  double log_off_;
};

class BinarySite {
 public:
  BinarySite(const Prior& prior, double a) : log_off_(std::log(2 * (1 - prior.density()) / prior.density()) + a / 2) {}

  double draw(double b, double /*now*/, double u, Draws& /*draws*/) const {
    // Weights are relative to that of the likelier sign.
    const double on = 1 + std::exp(-2 * std::abs(b));
    const double pick = u * (on + std::exp(log_off_ - std::abs(b)));
    if (pick >= on) return 0;
    return std::copysign(1.0, pick < 1 ? b : -b);
  }

 private:
  double log_off_;
};

Lanes correlations(std::span<const double> atom, const std::vector<Lanes>& tile) {
  Lanes sums{};
  for (std::size_t i = 0; i < atom.size(); ++i) {
    // Unrolled in full, this loop would leave GCC to vectorise the outer one, with shuffles.
#pragma GCC unroll 8
    for (Index lane = 0; lane < kTile; ++lane) sums[lane] += atom[i] * tile[i][lane];
  }
  return sums;
}

template <class Site>
void redraw(State& state, const Matrix& seen, const Prior& prior, double delta, Draws& draws,
            const std::stop_token& stop) {
  const Index rows = state.f.rows();
  const Index atoms = state.f.cols();
  const bool complete = seen.empty();
  Matrix f = state.f;
  rescale(1 / std::sqrt(static_cast<double>(atoms)), f.values());
  Matrix precision = f;
  for (double& entry : precision.values()) entry *= entry / delta;
  precision =
      complete ? product(whole(precision).t(), whole(Matrix(rows, 1, 1))) : product(whole(precision).t(), whole(seen));
  std::vector<Site> shared;
  for (Index j = 0; complete && j < atoms; ++j) shared.emplace_back(prior, precision(j, 0));

  std::vector<Lanes> tile(rows);
  Matrix chance(kTile, atoms);
  for (Index first = 0; first < state.x.cols(); first += kTile) {
    check_stop(stop);
    const Index lanes = std::min(kTile, state.x.cols() - first);
    for (Index lane = 0; lane < lanes; ++lane) {
      for (Index i = 0; i < rows; ++i) tile[i][lane] = state.residual(i, first + lane);
    }
    draws.uniform(chance.values());
    for (Index j = 0; j < atoms; ++j) {
      const Lanes correlation = correlations(f.col(j), tile);
      for (Index lane = 0; lane < lanes; ++lane) {
        const Index p = first + lane;
        const double a = precision(j, complete ? 0 : p);
        const double now = state.x(j, p);
        const Site site = complete ? shared[j] : Site(prior, a);
        const double next = site.draw(correlation[lane] / delta + a * now, now, chance(lane, j), draws);
        if (next == now) continue;
        state.x(j, p) = next;
        for (Index i = 0; i < rows; ++i) tile[i][lane] -= (next - now) * f(i, j) * (complete ? 1 : seen(i, p));
      }
    }
    for (Index lane = 0; lane < lanes; ++lane) {
      for (Index i = 0; i < rows; ++i) state.residual(i, first + lane) = tile[i][lane];
    }
  }
}

}  // namespace

void redraw_sites(State& state, const Matrix& seen, const Prior& prior, double delta, Draws& draws,
                  const std::stop_token& stop) {
  (prior.information_dimension() > 0 ? redraw<GaussianSite> : redraw<BinarySite>)(state, seen, prior, delta, draws,
                                                                                  stop);
}

}  // namespace spinodal::gibbs
