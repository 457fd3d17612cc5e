#pragma once

#include <optional>
#include <vector>

#include "learn/amp/cpu/kernels.hpp"
#include "learn/amp/cpu/sides.hpp"
#include "learn/amp/engine.hpp"

// The sides of a mismatched student. In their variances are c, which is beta times a variance. With one step of
// breaking they are c + p w, and h is less p times the variance of g: the slopes that the Onsager terms need.
namespace spinodal::amp {

/// What each worker sums over the entries of a step.
struct alignas(64) StudentSums {
  double entries = 0;
  double active = 0;
  double power = 0;
  double slope = 0;    ///< of the estimate, or of -g
  double between = 0;  ///< what the spread of the states adds to it, or takes from it

  void operator+=(const StudentSums& more);
};

/// The input side of X or F under a penalty.
template <class T>
class Penalised final : public InputSide<T> {
 public:
  /// For X, each of whose samples lies on the sphere if there is one.
  Penalised(const Student& student, const Batching& samples, int workers);

  /// For F, with its copy. Each atom lies on the sphere.
  Penalised(const Student& student, const Level& level, const Basis& basis);

  /// Not during a step.
  void assume(Penalty penalty, const StepOptions& options);

  void prepare(Share part, Panel<T> b, const T* lane_weight, const T* line_power) override;
  void denoise(const Tile& tile, std::span<const T> a, std::span<const T> b, std::span<T> mean,
               std::span<T> variance) override;

  /// Since the last call.
  StudentSums sums();

 private:
  struct Workspace {
    Aligned<T> a;
    Aligned<T> b;
    std::vector<double> multipliers;  ///< of the sphere
    StudentSums sums;
  };

  /// exp(-beta r) as a Gauss-Bernoulli prior.
  struct Slab {
    double density;
    double variance;
  };

  Penalised(const Penalty& penalty, double p, const Batching& lanes, int workers, bool of_atoms);

  void denoise_slab(Workspace& work, std::span<T> mean, std::span<T> variance) const;
  void denoise_each(const Tile& tile, Workspace& work, std::span<T> mean, std::span<T> variance) const;

  const Kernels<T>& kernels_ = kernels<T>();
  Penalty penalty_;
  double p_;
  Batching lanes_;
  bool of_atoms_;
  std::optional<Slab> slab_;
  bool jumps_ = false;
  double misfit_ = 1;
  double y_between_ = 0;
  double copy_a_ = 0;
  Panels<T> copy_b_;
  std::vector<Workspace> workspaces_;
};

/// The output side of signs, where beta is not 1 or the states are surveyed. The noise is the loss's own.
template <class T>
class TemperedSigns final : public OutputSide<T> {
 public:
  TemperedSigns(const Student& student, const Matrix& y, const Batching& samples, int workers);

  /// Not during a step.
  void assume(const StepOptions& options);

  void respond(const Tile& tile, std::span<const T> omega, std::span<const T> v, std::span<T> g,
               std::span<T> h) override;

  /// Since assume().
  StudentSums sums();

 private:
  Panels<T> y_;
  double delta_;
  double beta_;
  double p_;
  double x_between_ = 0;
  std::vector<StudentSums> sums_;
};

/// All that take the place of a model's.
template <class T>
class StudentSides {
 public:
  /// The graph is borrowed, and has a student.
  StudentSides(const FactorGraph& graph, const Batching& samples, int workers);

  void assume(const StepOptions& options);

  /// Adds what only these sides know.
  void finish_step(StepStatistics& statistics);

  /// Of the last step.
  Activity activity() const { return activity_; }
  void persist(Archive& archive) { archive(activity_); }

  Penalised<T> x;
  Penalised<T> f;
  std::optional<TemperedSigns<T>> signs;

 private:
  const Student& student_;
  Activity activity_;
};

}  // namespace spinodal::amp
