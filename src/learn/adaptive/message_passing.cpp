#include "learn/adaptive/message_passing.hpp"

#include <algorithm>
#include <cmath>

#include "numerics/gaussian.hpp"
#include "numerics/products.hpp"
#include "numerics/vectors.hpp"

namespace spinodal::adaptive {
namespace {

/// The mean squared cosine of two atoms, over that of random ones, beyond which AMP is not tried.
constexpr double kMostCoherence = 1.5;

/// With fewer non-zero codes than this for each entry of a sample, the chain needs no help.
constexpr double kLeastLoad = 0.12;

constexpr int kSteps = 100;
constexpr double kDamping = 0.7;
constexpr Index kBatch = 256;

/// AMP's codes are posterior means. So many sweeps turn them into a state of the chain.
constexpr int kSweeps = 10;

bool suits_amp(const Model& model) {
  if (model.share.size() > 1) return false;
  const Matrix gram = product(whole(model.atoms).t(), whole(model.atoms));
  double cosines = 0;
  for (Index k = 0; k < gram.cols(); ++k) {
    for (Index j = 0; j < k; ++j) cosines += gram(j, k) * gram(j, k) / (gram(j, j) * gram(k, k));
  }
  const auto rows = static_cast<double>(model.atoms.rows());
  const double active = sum_of(model.density.size(), [&](std::size_t k) { return model.density.data()[k]; });
  const double pairs = static_cast<double>(gram.cols() * (gram.cols() - 1)) / 2;
  return active > kLeastLoad * rows && cosines < kMostCoherence * pairs / rows;
}

struct Moments {
  double mean;
  double variance;
};

/// Of atom k's prior times exp(-a x^2 / 2 + b x).
Moments denoised(const Model& model, Index k, double a, double b) {
  const double centre = model.centre(0, k);
  const double prior = 1 / model.variance(0, k);
  const double variance = 1 / (a + prior);
  Moments slab{(b + prior * centre) * variance, variance};
  double zero_weight = (1 / model.density(0, k) - 1) / std::sqrt(variance * prior);
  double evidence = (slab.mean * slab.mean / variance - prior * centre * centre) / 2;
  if (model.positive_codes) {
    const PositivePart part = positive_part(slab.mean / std::sqrt(variance));
    slab = {std::sqrt(variance) * part.mean, variance * part.variance};
    zero_weight /= 2;
    evidence = part.log_scaled_mass;
  }
  const double active = 1 / (1 + zero_weight * std::exp(-std::min(evidence, 100.0)));
  return {active * slab.mean, active * (slab.variance + (1 - active) * slab.mean * slab.mean)};
}

/// GAMP for a known matrix (Rangan 2011), with a variance for each entry, for `count` samples from `first` on.
Matrix amp_codes(const Matrix& y, Index first, Index count, const Model& model, const Matrix& squares) {
  const Index rows = y.rows();
  const Index atoms = model.atoms.cols();
  Matrix x(atoms, count), c(atoms, count), g(rows, count), h(rows, count);
  for (Index k = 0; k < atoms; ++k) {
    const Moments prior = denoised(model, k, 0, 0);
    for (Index p = 0; p < count; ++p) {
      x(k, p) = prior.mean;
      c(k, p) = prior.variance;
    }
  }
  for (int step = 0; step < kSteps; ++step) {
    const double damping = step == 0 ? 1 : kDamping;
    // V = f^2 c    omega = f x - V g    g = (y - omega) / (noise + V)    h = 1 / (noise + V)
    const Matrix v = product(whole(squares), whole(c));
    const Matrix z = product(whole(model.atoms), whole(x));
    for (Index p = 0; p < count; ++p) {
      for (Index i = 0; i < rows; ++i) {
        const double entry = y(i, first + p) - (model.mean.empty() ? 0 : model.mean[i]);
        if (std::isnan(entry)) continue;
        h(i, p) = 1 / (model.noise[i] + v(i, p));
        g(i, p) = (entry - z(i, p) + v(i, p) * g(i, p)) * h(i, p);
      }
    }
    // A = f^2^T h    B = f^T g + A x
    const Matrix a = product(whole(squares).t(), whole(h));
    const Matrix b = product(whole(model.atoms).t(), whole(g));
    for (Index p = 0; p < count; ++p) {
      for (Index k = 0; k < atoms; ++k) {
        const Moments next = denoised(model, k, a(k, p), b(k, p) + a(k, p) * x(k, p));
        x(k, p) += damping * (next.mean - x(k, p));
        c(k, p) += damping * (next.variance - c(k, p));
      }
    }
  }
  return x;
}

}  // namespace

void offer_amp_codes(Chain& chain) {
  const Model& model = chain.model();
  if (!suits_amp(model)) return;
  Matrix squares = model.atoms;
  for (double& entry : squares.values()) entry *= entry;
  const Matrix& y = chain.data();
  Matrix codes(model.atoms.cols(), y.cols());
  for (Index first = 0; first < y.cols(); first += kBatch) {
    const Matrix batch = amp_codes(y, first, std::min(kBatch, y.cols() - first), model, squares);
    std::ranges::copy(batch.values(), codes.col(first).data());
  }
  Chain rival = chain;
  rival.restart(codes);
  for (int sweep = 0; sweep < kSweeps; ++sweep) rival.draw_codes();
  chain.take_better_samples(rival);
}

}  // namespace spinodal::adaptive
