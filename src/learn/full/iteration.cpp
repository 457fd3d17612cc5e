#include "learn/full/iteration.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "learn/dictionary/replacement.hpp"
#include "numerics/vectors.hpp"

namespace spinodal::full {
namespace {

/// Shares of the second moment of Z. The first keeps 1 / V finite without noise, and well above rounding errors.
constexpr double kLeastVariance = 1e-22;
constexpr double kDivergedPower = 1e6;

/// A step function informs only through entries near its jumps, so V must leave about this many
/// of them in each sample. It need never be above that share of the second moment.
constexpr double kEntriesNearJump = 8;
constexpr double kMostVarianceForJump = 0.01;

Model model_with(const Em& em, Parameters told) {
  told.rho = em.density();
  told.delta = em.noise();
  return Model(told);
}

double sum(std::span<const double> values) { return std::accumulate(values.begin(), values.end(), 0.0); }

Factor with_offset_column(const Belief& f, double offset) {
  if (offset == 0) return Factor(f);
  const Index atoms = f.mean.cols();
  Belief padded{Matrix(f.mean.rows(), atoms + 1), f.variance};
  std::ranges::copy(f.mean.values(), padded.mean.data());
  for (Index j = 0; j < atoms; ++j) add_scaled(offset, f.mean.col(j), padded.mean.col(atoms));
  Factor factor(padded);
  rescale(offset * offset * static_cast<double>(atoms), factor.variance.col(atoms));
  return factor;
}

Factor with_offset_row(const Belief& x, double offset) {
  if (offset == 0) return Factor(x);
  const Index atoms = x.mean.rows();
  Belief padded{Matrix(atoms + 1, x.mean.cols(), 1), x.variance};
  for (Index p = 0; p < x.mean.cols(); ++p) {
    for (Index j = 0; j < atoms; ++j) padded.mean(j, p) = x.mean(j, p) - offset;
  }
  Factor factor(padded);
  for (Index p = 0; p < x.mean.cols(); ++p) factor.variance(atoms, p) = 0;
  return factor;
}

void advance(Factor& factor, double damping) {
  factor.before = factor.damped;
  damp(factor.damped, factor.mean, damping);
}

}  // namespace

Iteration::Iteration(const LearningProblem& problem, const Belief& f, const Belief& x, const Em& em,
                     const StepOptions& options)
    : problem_(problem),
      atoms_(problem.seen.atoms),
      damping_(problem.setting("damping")),
      em_(em),
      model_(model_with(em, problem.model)),
      x_offset_(problem_.model.eta == 0 ? 0 : em.scale() * model_.x_prior.mean()),
      messages_{static_cast<double>(atoms_), problem_.model.eta == 0, problem.stop},
      f_(with_offset_column(f, x_offset_)),
      x_(with_offset_row(x, x_offset_)) {
  const Matrix zero(problem.seen.y.rows(), problem.seen.y.cols());
  cavity_ = {zero, zero, zero};
  output_ = {zero, zero, zero};
  z_ = zero;
  respond(options, 1);
}

double Iteration::least_variance() const {
  const double rounding = kLeastVariance * em_.power();
  const double jumps = model_.channel(false).activation().jumps(em_.power() + em_.noise());
  const double width = kEntriesNearJump / (jumps * static_cast<double>(z_.rows()));
  return std::max(rounding, std::min(width * width, kMostVarianceForJump) * em_.power() - em_.noise());
}

void Iteration::respond(const StepOptions& options, double damping) {
  Cavity cavity = messages_.cavity(f_, x_);
  const double moved = squared_distance(cavity.product.values(), cavity_.product.values());
  cavity_.product = std::move(cavity.product);
  damp(cavity_.onsager, cavity.onsager, damping);
  damp(cavity_.v, cavity.v, damping);
  output_.g_before = output_.g;

  const Observation& seen = problem_.seen;
  const double least = least_variance();
  const double extra = options.extra_noise * em_.power();
  double uncertainty = 0;
  const bool learning = problem_.setting("learn") != 0;
  Residuals plain;
  for (Index p = 0; p < z_.cols(); ++p) {
    check_stop(problem_.stop);
    for (Index i = 0; i < z_.rows(); ++i) {
      const bool noisy = !seen.noisy_rows.empty() && seen.noisy_rows[i] != 0;
      const double omega = cavity_.product(i, p) - output_.g(i, p) * cavity_.onsager(i, p);
      const double v = std::max(cavity_.v(i, p), least);
      const Response response = model_.channel(noisy).respond(seen.y(i, p), omega, v + extra);
      output_.g(i, p) = (1 - damping) * output_.g(i, p) + damping * response.g;
      output_.h(i, p) = (1 - damping) * output_.h(i, p) + damping * response.h;
      z_(i, p) = omega + v * response.g;
      uncertainty += v;
      if (learning && !noisy) plain += model_.channel(false).residuals(seen.y(i, p), omega, v + extra);
    }
  }
  // The means stand still, far from their fixed point, while a damped V comes down from a wide prior's.
  const double drift = std::abs(std::exchange(variance_, uncertainty) / uncertainty - 1);
  change_ = std::max(std::sqrt(moved / uncertainty), drift) / damping;
  misfit_ = plain.misfit().value_or(kNaN);
}

void Iteration::step(const StepOptions& options) {
  advance(f_, damping_);
  advance(x_, damping_);
  const bool f_moves = !messages_.f_known && !options.hold_f;
  const Field x_field = messages_.field_of_x(f_, x_, output_);
  const Field f_field = f_moves || x_offset_ != 0 ? messages_.field_of_f(f_, x_, output_) : Field{};
  update_x(x_field);
  if (f_moves) update_f(f_field);
  if (x_offset_ != 0) update_row_offsets(f_field);
  respond(options, damping_);
}

void Iteration::update_x(const Field& field) {
  const double scale = em_.scale();
  double active = 0;
  double power = 0;
  for (Index p = 0; p < x_.mean.cols(); ++p) {
    check_stop(problem_.stop);
    for (Index j = 0; j < atoms_; ++j) {
      const double a = field.a(j, p);
      const Posterior unit = model_.x_prior.posterior(a * scale * scale, (field.b(j, p) + a * x_offset_) * scale);
      x_.mean(j, p) = scale * unit.mean - x_offset_;
      x_.variance(j, p) = scale * scale * unit.variance;
      active += unit.active;
      power += unit.mean * unit.mean + unit.variance;
    }
  }
  const auto entries = static_cast<double>(atoms_ * x_.mean.cols());
  activity_ = {.active = active / entries, .power = scale * scale * power / entries};
}

void Iteration::update_f(const Field& field) {
  const Matrix& copy = problem_.seen.f_copy;
  const double copy_precision = 1 / problem_.model.eta;
  const double copy_gain = std::sqrt(1 + problem_.model.eta) / problem_.model.eta;
  for (Index j = 0; j < atoms_; ++j) {
    for (Index i = 0; i < f_.mean.rows(); ++i) {
      const Posterior posterior = model_.f_prior.posterior(field.a(i, j) + copy_precision,
                                                           field.b(i, j) + (copy.empty() ? 0 : copy_gain * copy(i, j)));
      f_.mean(i, j) = posterior.mean;
      f_.variance(i, j) = posterior.variance;
    }
  }
}

void Iteration::update_row_offsets(const Field& field) {
  for (Index i = 0; i < f_.mean.rows(); ++i) {
    double prior_mean = 0;
    double prior_variance = 0;
    for (Index j = 0; j < atoms_; ++j) {
      prior_mean += x_offset_ * f_.mean(i, j);
      prior_variance += x_offset_ * x_offset_ * f_.variance(i, j);
    }
    const double shrink = 1 / (1 + prior_variance * field.a(i, atoms_));
    f_.mean(i, atoms_) = shrink * (prior_mean + prior_variance * field.b(i, atoms_));
    f_.variance(i, atoms_) = shrink * prior_variance;
  }
}

bool Iteration::learn_parameters(double tolerance) {
  const bool prior_rests = em_.fit_prior(activity_, tolerance * damping_);
  const bool noise_rests = em_.fit_noise(misfit_, damping_, kLeastVariance * em_.power(), tolerance);
  model_ = model_with(em_, problem_.model);
  return prior_rests && (noise_rests || std::isnan(misfit_));
}

void Iteration::persist(Archive& archive) {
  archive(em_, f_, x_, cavity_.product, cavity_.onsager, cavity_.v, output_.g, output_.h, output_.g_before, z_);
  archive(change_, variance_, activity_, misfit_);
  model_ = model_with(em_, problem_.model);
}

void Iteration::replace_wasted_atom() {
  const std::optional<Index> atom = wasted_atom(f_.mean, x_.mean, atoms_);
  if (!atom) return;
  Matrix residual = z_;
  add_scaled(-1, cavity_.product.values(), residual.values());
  std::vector<double> misfit;
  for (Index p = 0; p < z_.cols(); ++p) misfit.push_back(sum(x_.variance.col(p)));
  std::vector<double> direction = missing_direction(residual, misfit);
  rescale(std::sqrt(model_.f_prior.second_moment() * static_cast<double>(z_.rows())), direction);
  for (Matrix* f : {&f_.mean, &f_.damped}) std::ranges::copy(direction, f->col(*atom).begin());
  for (Index p = 0; p < z_.cols(); ++p) x_.mean(*atom, p) = x_.damped(*atom, p) = 0;
}

bool Iteration::diverged() const {
  const double limit = kDivergedPower * (em_.power() + em_.noise());
  return !(mean_square(cavity_.product) < limit && mean_square(z_) < limit);
}

Estimate Iteration::estimate() const {
  Estimate estimate{Matrix(z_.rows(), atoms_), Matrix(atoms_, z_.cols()), z_};
  std::copy_n(f_.mean.data(), estimate.f.size(), estimate.f.data());
  for (Index p = 0; p < z_.cols(); ++p) {
    for (Index j = 0; j < atoms_; ++j) estimate.x(j, p) = x_.mean(j, p) + x_offset_;
  }
  return estimate;
}

}  // namespace spinodal::full
