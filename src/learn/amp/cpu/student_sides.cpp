#include "learn/amp/cpu/student_sides.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "model/student/sign_loss.hpp"
#include "model/student/survey.hpp"

namespace spinodal::amp {
namespace {

/// The kernel keeps its digits while the log odds of the zeros are under this.
constexpr double kLargestLogOdds = 12;

/// Each jump of an estimate is spread over this share of the noise in B, so that it counts toward V.
constexpr double kJumpWidth = 0.2;

/// Of a survey's integrals, which are then good to about 1e-6.
constexpr double kSurveyTolerance = 1e-4;

/// The lambda at which the mean over `count` entries of b^2 / (a + lambda)^2 + temperature / (a + lambda) is radius2.
/// `entry(i)` gives (a, b).
template <class Entry>
double sphere_multiplier(Index count, double temperature, double radius2, const Entry& entry) {
  constexpr int kMostSteps = 30;
  const double share = 1 / static_cast<double>(count);
  double least_a = kInfinity;
  double b2 = 0;
  for (Index i = 0; i < count; ++i) {
    const auto [a, b] = entry(i);
    least_a = std::min(least_a, a);
    b2 += share * b * b;
  }
  if (b2 == 0 && temperature == 0) return kInfinity;
  // The slack of the least a, which would be this if all were alike. The root of the mean is then near 1 / slack.
  double slack = (temperature + std::sqrt(temperature * temperature + 4 * radius2 * b2)) / (2 * radius2);
  for (int step = 0; step < kMostSteps; ++step) {
    double mean = 0;
    double fall = 0;
    for (Index i = 0; i < count; ++i) {
      const auto [a, b] = entry(i);
      const double c = 1 / (a - least_a + slack);
      mean += share * c * (b * b * c + temperature);
      fall += share * c * c * (2 * b * b * c + temperature);
    }
    const double move = 2 * mean * (std::sqrt(mean / radius2) - 1) / fall;
    slack = std::max(slack + move, slack / 4);
    if (!(std::abs(move) > 1e-7 * slack)) break;
  }
  return slack - least_a;
}

}  // namespace

void StudentSums::operator+=(const StudentSums& more) {
  entries += more.entries;
  active += more.active;
  power += more.power;
  slope += more.slope;
  between += more.between;
}

template <class T>
Penalised<T>::Penalised(const Penalty& penalty, double p, const Batching& lanes, int workers, bool of_atoms)
    : p_(p), lanes_(lanes), of_atoms_(of_atoms) {
  const Aligned<T> tile(Tile::capacity(lanes.width));
  workspaces_.assign(workers, {tile, tile});
  assume(penalty, {});
}

template <class T>
Penalised<T>::Penalised(const Student& student, const Batching& samples, int workers)
    : Penalised(student.x, student.parisi, samples, workers, false) {}

template <class T>
Penalised<T>::Penalised(const Student& student, const Level& level, const Basis& basis)
    : Penalised(student.f, 0, Batching::single(level.rows), 1, true) {
  if (level.f_copy.empty() || level.eta == 0) return;
  const Matrix copy = basis.coordinates(level.f_copy);
  const double factor = std::sqrt(1 + level.eta) / level.eta;
  copy_a_ = 1 / level.eta;
  copy_b_ = Panels<T>(lanes_, level.atoms);
  copy_b_.fill([&](Index row, Index atom) { return factor * copy(row, atom); });
}

template <class T>
void Penalised<T>::assume(Penalty penalty, const StepOptions& options) {
  penalty_ = std::move(penalty);
  misfit_ = options.misfit;
  y_between_ = options.y_between;
  const double beta = penalty_.beta;
  const Well& first = penalty_.wells.front();
  const Well& last = penalty_.wells.back();
  jumps_ = std::isinf(beta) && first.support == Well::Support::point;
  slab_.reset();
  const bool zeros_and_line = penalty_.wells.size() == 2 && first.support == Well::Support::point && first.at == 0 &&
                              last.support == Well::Support::line && last.linear == 0;
  if (!zeros_and_line || p_ > 0) return;
  const double variance = 1 / (beta * last.quadratic);
  const double log_odds = beta * (last.cost - first.cost) - kLogSqrtTwoPi - std::log(variance) / 2;
  if (std::abs(log_odds) < kLargestLogOdds) slab_ = {logistic(-log_odds), variance};
}

template <class T>
void Penalised<T>::prepare(Share part, Panel<T> b, const T* lane_weight, const T* line_power) {
  if (!penalty_.sphere) return;
  const auto entry = [&](Index lane, Index line) {
    const double copied = copy_a_ > 0 ? copy_b_[0].line(line)[lane] : 0;
    return std::pair<double, double>(lane_weight[lane] * line_power[line] + static_cast<T>(copy_a_),
                                     b.line(line)[lane] + copied);
  };
  const Index used = lanes_.used(part.batch);
  std::vector<double>& multipliers = workspaces_[part.worker].multipliers;
  multipliers.resize(of_atoms_ ? b.lines : used);
  for (Index k = 0; k < std::ssize(multipliers); ++k) {
    multipliers[k] = sphere_multiplier(of_atoms_ ? used : b.lines, 1 / penalty_.beta, *penalty_.sphere,
                                       [&](Index i) { return of_atoms_ ? entry(i, k) : entry(k, i); });
  }
}

template <class T>
void Penalised<T>::denoise(const Tile& tile, std::span<const T> a, std::span<const T> b, std::span<T> mean,
                           std::span<T> variance) {
  Workspace& work = workspaces_[tile.part.worker];
  std::ranges::transform(a, work.a.begin(), [copy = static_cast<T>(copy_a_)](T entry) { return entry + copy; });
  if (copy_a_ > 0) {
    std::ranges::transform(b, tile.of(copy_b_[0]), work.b.begin(), std::plus());
  } else {
    std::ranges::copy(b, work.b.begin());
  }
  slab_ ? denoise_slab(work, mean, variance) : denoise_each(tile, work, mean, variance);
}

/// Padding keeps the prior, so it does not move the fixed point of EM.
template <class T>
void Penalised<T>::denoise_slab(Workspace& work, std::span<T> mean, std::span<T> variance) const {
  const auto beta = static_cast<T>(penalty_.beta);
  for (std::size_t i = 0; i < mean.size(); ++i) {
    work.a[i] *= beta;
    work.b[i] *= beta;
  }
  const Activity found = kernels_.gauss_bernoulli({{work.a.data(), mean.size()},
                                                   work.b.data(),
                                                   mean.data(),
                                                   variance.data(),
                                                   static_cast<T>(slab_->density),
                                                   static_cast<T>(slab_->variance)});
  for (T& entry : variance) entry *= beta;
  work.sums += {static_cast<double>(mean.size()), found.active, found.power};
}

template <class T>
void Penalised<T>::denoise_each(const Tile& tile, Workspace& work, std::span<T> mean, std::span<T> variance) const {
  std::ranges::fill(mean, 0);
  std::ranges::fill(variance, 0);
  const Index used = lanes_.used(tile.part.batch);
  Denoiser denoiser(penalty_, 1);
  StudentSums sums;
  for (Index line = 0; line < tile.lines; ++line) {
    for (Index lane = 0, i = line * tile.lanes; lane < used; ++lane, ++i) {
      const double a = work.a[i] + (penalty_.sphere ? work.multipliers[of_atoms_ ? tile.first + line : lane] : 0);
      const double b = work.b[i];
      Survey at;
      if (penalty_.gaussian() && p_ == 0) {
        const double c = 1 / (a + penalty_.wells.front().quadratic);
        at.mean = {.first = c < 0 ? kNaN : b * c, .second = c};
      } else if (p_ > 0) {
        denoiser.set_precision(a * (1 + y_between_));
        at = survey_of(denoiser, denoiser.bends(), b, a * y_between_ / p_, p_, kSurveyTolerance);
      } else {
        denoiser.set_precision(a);
        at.mean = denoiser(b);
        const double width = jumps_ ? kJumpWidth * std::sqrt(std::abs(a) * misfit_) : 0;
        for (const Bend& bend : width > 0 ? denoiser.bends() : std::vector<Bend>()) {
          at.mean.second += bend.jump * std::exp(log_normal(b - bend.at, width * width));
        }
      }
      const double estimate = at.mean.first;
      const double slope = at.mean.second + p_ * at.spread;
      mean[i] = static_cast<T>(estimate);
      variance[i] = static_cast<T>(slope);
      sums += {1, 1 - at.mean.zero, estimate * estimate + slope, slope, p_ * at.spread};
    }
  }
  work.sums += sums;
}

template <class T>
StudentSums Penalised<T>::sums() {
  StudentSums all;
  for (Workspace& work : workspaces_) all += std::exchange(work.sums, {});
  return all;
}

template <class T>
TemperedSigns<T>::TemperedSigns(const Student& student, const Matrix& y, const Batching& samples, int workers)
    : y_(samples, y.rows(), static_cast<T>(kNaN)),
      delta_(student.beliefs.delta),
      beta_(student.beta),
      p_(student.parisi),
      sums_(workers) {
  y_.fill([&](Index sample, Index row) { return y(row, sample); });
}

template <class T>
void TemperedSigns<T>::respond(const Tile& tile, std::span<const T> omega, std::span<const T> v, std::span<T> g,
                               std::span<T> h) {
  const std::span<const T> y = tile.of(y_[tile.part.batch]);
  StudentSums sums;
  for (std::size_t i = 0; i < y.size(); ++i) {
    g[i] = h[i] = 0;
    if (std::isnan(y[i])) continue;
    const SignLoss loss(delta_, beta_, v[i] * (1 - x_between_));
    const double margin = y[i] * omega[i];
    const Survey at = p_ > 0 ? survey_of(loss, loss.bends(), margin, v[i] * x_between_ / p_, p_, kSurveyTolerance)
                             : survey_of(loss(margin));
    const double slope = -at.mean.second - p_ * at.spread;
    g[i] = static_cast<T>(y[i] * at.mean.first);
    h[i] = static_cast<T>(slope);
    sums += {.slope = slope, .between = p_ * at.spread};
  }
  sums_[tile.part.worker] += sums;
}

template <class T>
StudentSums TemperedSigns<T>::sums() {
  StudentSums all;
  for (StudentSums& sums : sums_) all += sums;
  return all;
}

template <class T>
void TemperedSigns<T>::assume(const StepOptions& options) {
  x_between_ = options.x_between;
  std::ranges::fill(sums_, StudentSums{});
}

template <class T>
StudentSides<T>::StudentSides(const FactorGraph& graph, const Batching& samples, int workers)
    : x(*graph.student, samples, workers),
      f(*graph.student, graph.levels.front(), graph.basis),
      student_(*graph.student) {
  if (student_.tempers_signs()) signs.emplace(student_, graph.problem.seen.y, samples, workers);
}

template <class T>
void StudentSides<T>::assume(const StepOptions& options) {
  x.assume(student_.x_at({.rho = options.x_density.value_or(1), .x_variance = options.x_scale * options.x_scale}),
           options);
  f.assume(student_.f, options);
  if (signs) signs->assume(options);
}

template <class T>
void StudentSides<T>::finish_step(StepStatistics& statistics) {
  const auto share_between = [](const StudentSums& sums) { return sums.slope > 0 ? sums.between / sums.slope : 0; };
  const StudentSums of_x = x.sums();
  activity_ = {of_x.active / of_x.entries, of_x.power / of_x.entries};
  statistics.x_between = share_between(of_x);
  if (signs) statistics.y_between = share_between(signs->sums());
}

template class Penalised<float>;
template class Penalised<double>;
template class TemperedSigns<float>;
template class TemperedSigns<double>;
template class StudentSides<float>;
template class StudentSides<double>;

}  // namespace spinodal::amp
