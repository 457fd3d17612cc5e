#include "learn/sparse/alternation.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "learn/regression.hpp"
#include "learn/replacement.hpp"
#include "learn/sparse/coding.hpp"
#include "learn/start.hpp"
#include "numerics/linalg.hpp"
#include "numerics/products.hpp"
#include "numerics/vectors.hpp"

namespace spinodal::sparse {
namespace {

/// The shares of the steps by which the falling threshold and the repairs end.
constexpr double kSearchShare = 0.4;
constexpr double kRepairShare = 0.85;
constexpr std::int64_t kStepsBetweenReplacements = 10;
constexpr double kLastReplacement = 0.9;  ///< as a share of the falling threshold's steps
constexpr std::int64_t kStepsForRepair = 15;
constexpr Index kMostFailedRepairs = 5;  ///< in a row
constexpr double kLeastGain = 0.01;      ///< of a repair, as a share of the cost of one atom

/// The search sees (Y Y^T)^(-1/2) Y, whose atoms are nearer to orthogonal. A direction is raised no further once it has
/// under kWeakestDirection of the strongest one's power, or about kNoiseMargin times that of the noise.
constexpr double kWeakestDirection = 0.003;
constexpr double kNoiseMargin = 5;

constexpr double kFirstRefiningThreshold = 0.3;  ///< as a share of the typical non-zero code
constexpr double kThresholdFall = 0.8;           ///< in each step after the search
constexpr double kLeastThreshold = 1e-9;         ///< as a share of the typical non-zero code

/// A penalty of this share of the threshold keeps the atoms that pursuit would choose in the support.
constexpr double kPenaltyShare = 0.3;
constexpr int kSearchSweeps = 2;
constexpr int kRefiningSweeps = 100;

class Alternation {
 public:
  Alternation(const Lesson& lesson, const Recipe& recipe);

  Learned run() {
    observe();
    if (searches_) {
      whiten();
      repair(search());
      unwhiten();
    }
    refine();
    result_.estimate = estimate();
    return std::move(result_);
  }

 private:
  double search();
  void repair(double threshold);
  void search_step(double threshold);
  void replace(Index atom, double threshold);
  void refine();
  void whiten();
  void unwhiten();
  void code(double threshold, bool searching);
  void update_toward_copy();
  double cost(double threshold) const;
  double typical_code() const;
  double noise_threshold() const;
  Estimate estimate() const;

  void observe() const {
    if (lesson_.observe) lesson_.observe(estimate());
  }

  const Lesson& lesson_;
  const Recipe& recipe_;
  std::int64_t steps_;
  bool searches_;
  Belief copy_;  ///< what is known of F without Y
  Matrix data_;
  Matrix unmix_;  ///< takes whitened data back; empty while data_ is Y
  Fit fit_;
  Matrix atoms_before_;  ///< the last search step's, for the momentum; empty after a jump
  Matrix lasso_codes_;   ///< before refitting, where the next descent starts
  Pursuit pursuit_;
  Learned result_{.outcome = Outcome::out_of_steps};
};

void normalise_columns(Matrix& m) {
  for (Index j = 0; j < m.cols(); ++j) normalise(m.col(j));
}

/// More atoms than this in one sample would fit the noise, or the faults of the dictionary.
Index most_chosen(const Lesson& lesson) {
  const double expected = lesson.model.rho * static_cast<double>(lesson.seen.atoms);
  const auto likely = static_cast<Index>(std::ceil(1.5 * expected + 4 * std::sqrt(expected)));
  return std::min({likely, lesson.seen.atoms, lesson.seen.y.rows()});
}

Alternation::Alternation(const Lesson& lesson, const Recipe& recipe)
    : lesson_(lesson),
      recipe_(recipe),
      steps_(static_cast<std::int64_t>(lesson.setting("steps"))),
      searches_(lesson.informed == nullptr && lesson.seen.f_copy.empty()),
      data_(lesson.seen.y),
      lasso_codes_(lesson.seen.atoms, data_.cols()),
      pursuit_(lesson.seen.atoms, most_chosen(lesson)) {
  const Model model(lesson.model);
  copy_ = prior_or_copy(lesson, model);
  fit_.atoms = searches_ ? sample_atoms(data_, lesson.seen.atoms, lesson.seed) : starting_f(lesson, model).mean;
  fit_.codes = lasso_codes_;
  normalise_columns(fit_.atoms);
}

double Alternation::typical_code() const {
  const double chosen = lesson_.model.rho * static_cast<double>(lesson_.seen.atoms);
  return std::sqrt(seen_power(data_) * static_cast<double>(data_.rows()) / chosen);
}

/// Where a code is as likely to be noise as not.
double Alternation::noise_threshold() const {
  const Parameters& model = lesson_.model;
  const double noise = std::sqrt(std::lerp(model.delta, model.outlier_delta, model.outlier_share));
  const double least = kLeastThreshold * typical_code();
  if (noise <= least) return least;
  const double odds = (1 - model.rho) / model.rho * std::hypot(1, typical_code() / noise);
  return std::max(least, noise * std::sqrt(2 * std::log(std::max(odds, 1.0))));
}

void Alternation::code(double threshold, bool searching) {
  for_each_regression(fit_.atoms, data_, lesson_.stop, [&](const Regression& sample) {
    const auto codes = fit_.codes.col(sample.column);
    const auto unrefitted = lasso_codes_.col(sample.column);
    if (!recipe_.lasso) {
      pursuit_.code(sample, threshold, codes);
    } else if (searching) {
      lasso(sample, threshold, kSearchSweeps, codes);
    } else {
      lasso(sample, kPenaltyShare * threshold, kRefiningSweeps, unrefitted);
      pursuit_.code(sample, threshold, codes, unrefitted);
    }
  });
  fit_.residual = seen_residual(data_, fit_.atoms, fit_.codes);
}

void Alternation::whiten() {
  if (count_seen(data_.values()) < data_.size() || seen_power(data_) == 0) return;
  Matrix covariance = product(whole(data_), whole(data_).t(), 1 / static_cast<double>(data_.cols()));
  for (Index i = 0; i < covariance.rows(); ++i) covariance(i, i) += kNoiseMargin * lesson_.model.delta;
  const Matrix mix = matrix_power(covariance, -0.5, kWeakestDirection);
  Matrix white = product(whole(mix), whole(data_));
  const double gain = std::sqrt(seen_power(data_) / seen_power(white));
  rescale(gain, white.values());
  data_ = std::move(white);
  unmix_ = matrix_power(covariance, 0.5, kWeakestDirection);
  rescale(1 / gain, unmix_.values());
  fit_.atoms = product(whole(mix), whole(fit_.atoms));
  normalise_columns(fit_.atoms);
}

/// The same fit for the data as given.
Fit unmixed(Fit fit, const Matrix& unmix) {
  if (unmix.empty()) return fit;
  fit.atoms = product(whole(unmix), whole(fit.atoms));
  for (Index j = 0; j < fit.atoms.cols(); ++j) {
    const double length = normalise(fit.atoms.col(j));
    for (Index p = 0; p < fit.codes.cols(); ++p) fit.codes(j, p) *= length;
  }
  return fit;
}

void Alternation::unwhiten() {
  fit_ = unmixed(std::move(fit_), unmix_);
  lasso_codes_ = fit_.codes;
  data_ = lesson_.seen.y;
  unmix_ = {};
}

/// What codes and atoms both lower. For a residual that is up to date.
double Alternation::cost(double threshold) const {
  double penalty = 0;
  for (const double code : fit_.codes.values()) {
    penalty += recipe_.lasso ? 2 * std::abs(code) : (code != 0 ? threshold : 0);
  }
  return dot(fit_.residual.values(), fit_.residual.values()) + threshold * penalty;
}

/// Updates the atoms and then the codes.
void Alternation::search_step(double threshold) {
  ++result_.iterations;
  recipe_.search(fit_);
  const Matrix before = std::exchange(atoms_before_, fit_.atoms);
  if (!before.empty()) {
    rescale(1 + recipe_.momentum, fit_.atoms.values());
    add_scaled(-recipe_.momentum, before.values(), fit_.atoms.values());
    normalise_columns(fit_.atoms);
  }
  code(threshold, true);
  observe();
}

/// Returns the threshold at which it ends.
double Alternation::search() {
  const double steps = std::floor(kSearchShare * static_cast<double>(steps_));
  const double unit = typical_code();
  const double least = (recipe_.lasso ? kPenaltyShare : 1) * noise_threshold();
  double threshold = std::max(least, recipe_.first_threshold * unit);
  code(threshold, true);
  while (static_cast<double>(result_.iterations) < steps) {
    const double time = static_cast<double>(result_.iterations + 1) / steps;
    const double level = recipe_.first_threshold * std::pow(recipe_.last_threshold / recipe_.first_threshold, time);
    threshold = std::max(least, level * unit);
    search_step(threshold);
    if (result_.iterations % kStepsBetweenReplacements != 0 || time > kLastReplacement) continue;
    if (const auto atom = wasted_atom(fit_.atoms, fit_.codes, fit_.atoms.cols())) replace(*atom, threshold);
  }
  return threshold;
}

void Alternation::replace(Index atom, double threshold) {
  replace_atom(atom, fit_.residual, fit_.atoms, fit_.codes);
  atoms_before_ = {};
  code(threshold, true);
}

/// A search mostly ends a few atoms short, and a weak true atom looks like a spurious one. So the least useful atoms
/// are replaced on trial, and the cost decides.
void Alternation::repair(double threshold) {
  const double last_step = kRepairShare * static_cast<double>(steps_) - static_cast<double>(kStepsForRepair);
  const Index most_failures = std::min(kMostFailedRepairs, fit_.atoms.cols());
  for (Index failures = 0; failures < most_failures && static_cast<double>(result_.iterations) <= last_step;) {
    const double cost_before = cost(threshold);
    Fit before = fit_;
    replace(atoms_by_use(fit_.atoms, fit_.codes)[failures], threshold);
    for (std::int64_t step = 0; step < kStepsForRepair; ++step) search_step(threshold);
    if (cost(threshold) < (1 - kLeastGain / static_cast<double>(fit_.atoms.cols())) * cost_before) {
      failures = 0;
    } else {
      fit_ = std::move(before);
      ++failures;
    }
  }
}

/// The copy of each atom joins the data as one more sample, weighted by the ratio of the two noises.
void Alternation::update_toward_copy() {
  const Index atoms = fit_.atoms.cols();
  const Index samples = data_.cols();
  const double weight = std::sqrt(std::max(mean_square(fit_.residual), lesson_.model.delta) / copy_.variance);
  Fit joint{fit_.atoms, Matrix(atoms, samples + atoms), Matrix(data_.rows(), samples + atoms)};
  std::ranges::copy(fit_.codes.values(), joint.codes.data());
  std::ranges::copy(fit_.residual.values(), joint.residual.data());
  for (Index j = 0; j < atoms; ++j) {
    joint.codes(j, samples + j) = weight * norm(copy_.mean.col(j));
    add_scaled(weight, copy_.mean.col(j), joint.residual.col(samples + j));
    add_scaled(-joint.codes(j, samples + j), fit_.atoms.col(j), joint.residual.col(samples + j));
  }
  recipe_.refine(joint);
  fit_.atoms = std::move(joint.atoms);
  std::copy_n(joint.codes.data(), fit_.codes.size(), fit_.codes.data());
}

void Alternation::refine() {
  const double last = noise_threshold();
  const bool known = lesson_.model.eta == 0;
  double threshold = known && !recipe_.lasso ? last : kFirstRefiningThreshold * typical_code();
  while (result_.iterations < steps_ && result_.outcome == Outcome::out_of_steps) {
    ++result_.iterations;
    threshold = std::max(last, threshold * kThresholdFall);
    const Fit before = fit_;
    code(threshold, false);
    if (lesson_.seen.f_copy.empty()) {
      recipe_.refine(fit_);
    } else if (!known) {
      update_toward_copy();
    }
    observe();
    const Matrix& now = known ? fit_.codes : fit_.atoms;
    const double change = std::sqrt(squared_distance(now.values(), (known ? before.codes : before.atoms).values()));
    if (threshold == last && change < lesson_.setting("tolerance") * norm(now.values())) {
      result_.outcome = Outcome::converged;
    }
  }
}

Estimate Alternation::estimate() const {
  Fit fit = unmixed(fit_, unmix_);
  const auto rows = static_cast<double>(data_.rows());
  const double root_atoms = std::sqrt(static_cast<double>(fit.atoms.cols()));
  for (Index j = 0; j < fit.atoms.cols(); ++j) {
    const double length = std::sqrt(dot(copy_.mean.col(j), copy_.mean.col(j)) + rows * copy_.variance);
    rescale(length, fit.atoms.col(j));
    for (Index p = 0; p < fit.codes.cols(); ++p) fit.codes(j, p) *= length > 0 ? root_atoms / length : 0;
  }
  if (lesson_.model.eta == 0) fit.atoms = copy_.mean;
  return {std::move(fit.atoms), std::move(fit.codes)};
}

}  // namespace

Learned alternate(const Lesson& lesson, const Recipe& recipe) { return Alternation(lesson, recipe).run(); }

}  // namespace spinodal::sparse
