#pragma once

#include <vector>

#include "learn/amp/factor.hpp"
#include "learn/start.hpp"
#include "model/prior.hpp"

namespace spinodal::amp {

/// The input side of entries that are `scale` times independent draws from a prior.
template <class T>
class Entries final : public InputSide<T> {
 public:
  /// With `counting`, activity() works for every prior, at some cost, and not for the Gauss-Bernoulli alone.
  Entries(Prior prior, int workers, bool counting = false);

  void denoise(const Tile& tile, std::span<const T> a, std::span<const T> b, std::span<T> mean,
               std::span<T> variance) override;

  const Prior& prior() const { return prior_; }
  double scale() const { return scale_; }

  /// Not during a step. A scale other than 1 needs `counting`.
  void assume(double density, double scale);

  /// The means over all entries since the last call, padding included.
  Activity activity();

 private:
  struct alignas(64) Count {
    Activity sums;
    double entries = 0;
  };

  Activity count_each(std::span<const T> a, std::span<const T> b, std::span<T> mean, std::span<T> variance) const;

  const Kernels<T>& kernels_ = kernels<T>();
  Prior prior_;
  bool gauss_bernoulli_;
  bool counting_;
  double scale_ = 1;
  std::vector<Count> counts_;
};

/// The input side of F: its prior, and the student's copy if there is one.
template <class T>
class Atoms final : public InputSide<T> {
 public:
  /// `f_copy` is empty if there is none. With `on_sphere`, each atom is held to the norm that the prior expects, which
  /// keeps a blind start from losing atoms.
  Atoms(const Prior& prior, Index rows, const Matrix& f_copy, double eta, bool on_sphere);

  void denoise(const Tile& tile, std::span<const T> a, std::span<const T> b, std::span<T> mean,
               std::span<T> variance) override;

  /// As in Temper, for Gaussian atoms on the sphere. `powers` are the data's in each row, or empty for no whitening.
  void temper(double doubt, std::span<const double> powers, double whitening);

  /// From now on the atoms may take any norm.
  void leave_sphere() { row_share_.clear(); }

 private:
  /// Sets the prior's precision in each row. An atom's norm is measured with the same weights.
  void shape(std::span<const double> precisions);

  const Kernels<T>& kernels_ = kernels<T>();
  Entries<T> entries_;
  Index rows_;
  double copy_a_ = 0;  ///< what the copy adds to A and B
  Panels<T> copy_b_;
  Aligned<T> row_a_;  ///< what the copy and the whitening add to A
  Aligned<T> a_;
  Aligned<T> b_;
  Aligned<T> row_share_;  ///< empty unless on the sphere
  T doubt_ = 1;
  double whitening_ = 0;
};

/// A belief about F or X, laid out for a Layer.
template <class T>
Guess<T> guess_f(const Belief& f);
template <class T>
Guess<T> guess_x(const Belief& x, const Batching& samples);

}  // namespace spinodal::amp
