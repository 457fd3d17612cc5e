#pragma once

#include <limits>
#include <vector>

#include "learn/amp/factor.hpp"

namespace spinodal::amp {

/// Batches of samples that stay in cache through a step, for products with up to so many rows and atoms.
Batching batching_for(Index samples, Index rows, Index atoms, int workers);

struct LayerOptions {
  int workers = 1;
  bool known_f = false;  ///< F stays as it starts, and its product is saved

  /// F starts from a guess. Then an old mean never enters B with a negative sign, and steps may have momentum.
  bool blind = false;

  /// The mean of the entries of X. It is taken out of the products, where it would make the update of F unstable.
  /// What it adds to a row of Z is estimated as one more unknown.
  double x_mean = 0;
};

struct StepOptions {
  double damping = 1;   ///< the share of each update that is applied
  double heat = 0;      ///< added to V, as if there were that much more noise
  bool hold_f = false;  ///< F sits this step out
  double momentum = 0;  ///< F moves on by this many times its recent update
  double reaction = 1;  ///< as in Temper
  double trust = 1;
};

/// What a step did, as means over the entries.
struct Movement {
  double change = 0;    ///< of Z, squared, had the step before been applied in full; 0 at a fixed point
  double variance = 0;  ///< V, without the heat
  double g2 = 0;        ///< the square of g_out, which equals h on average if the student's model is right
  double h = 0;
  double misfit = 1;  ///< g2 / h, but without the outliers if the output side can tell; NaN if nothing is seen
  double signal = std::numeric_limits<double>::infinity();  ///< the mean square of the product of the means
};

/// AMP for one product Z = F X / sqrt(R). A step is
///
///     begin(options);
///     for each batch, on one worker: predict(part); respond(part, output); update_x(part, input);
///     finish(prior of F);
///
/// so that a batch stays in cache through the three products. Layers with the same batching can interleave these
/// calls. Nothing is allocated in a step.
template <class T>
class Layer {
 public:
  /// F has one batch, whose lanes are its rows. The lanes of X are the samples.
  Layer(Guess<T> f, Guess<T> x, const LayerOptions& options);

  void begin(const StepOptions& options);

  /// The forward half: omega and V of a batch. It changes nothing else, and may be called between steps too.
  void predict(Share part) { predict(part, step_.heat); }
  void predict(Share part, double heat);

  /// What the worker's last predict() gave.
  Panel<const T> omega(Share part) const { return panel(workspaces_[part.worker].omega.data(), part, rows()); }
  Panel<const T> variance(Share part) const { return panel(workspaces_[part.worker].v.data(), part, rows()); }

  /// Takes g and h from the output side.
  void respond(Share part, OutputSide<T>& output);

  /// The backward half: A and B of X, which the input side turns into new means, and the batch's share of F's.
  void update_x(Share part, InputSide<T>& input);

  /// Updates F, once every batch has been through.
  Movement finish(InputSide<T>& f_prior);

  /// The posterior mean of Z over a batch, between two steps. It overwrites what predict() gave.
  void posterior_z(Share part, OutputSide<T>& output, double heat, Panel<T> z);

  /// Gives an atom a new direction, of N entries, and forgets its row of X.
  void replace_atom(Index atom, std::span<const double> direction);

  /// Adds a multiple of another atom to an atom, and changes X so that the product stays.
  void add_to_atom(Index atom, Index other, double multiple);

  Index rows() const { return g_.lines(); }
  Index atoms() const { return x_.atoms(); }
  const Batching& samples() const { return g_.batching(); }
  const Factor<T>& f() const { return f_; }
  const Factor<T>& x() const { return x_; }
  const Panels<T>& g() const { return g_; }
  std::span<const T> atom_use() const { return from_x_.power; }       ///< the precision that the samples give each atom
  std::span<const T> atom_strength() const { return from_f_.power; }  ///< A of X, over its sample's h
  Matrix f_mean() const { return f_.mean.lanes_as_rows(); }
  Matrix x_mean() const { return x_.mean.lanes_as_columns(x_.centre()); }

  /// The means of X less LayerOptions::x_mean, without a copy. The layer is of no use afterwards.
  Panels<T> take_x() { return std::move(x_.mean); }

  /// Frees what only a further step would need. The means and posterior_z() remain.
  void retire();

 private:
  struct Workspace {
    Aligned<T> omega;
    Aligned<T> v;
    Aligned<T> b_x;
    Aligned<T> b_f;
    Aligned<T> new_g;  ///< of a tile
    Aligned<T> new_h;
    Aligned<T> lane_h;
    Aligned<T> lane_g2;
    std::vector<T> row_g;
    std::vector<T> row_h;
    double g2 = 0;
  };

  /// x_mean times the sum of a row of F, over sqrt(R).
  struct Offsets {
    std::vector<T> mean;
    std::vector<T> damped;
    std::vector<T> prior_mean;
    double prior_variance = 0;
  };

  template <class U>
  Panel<U> panel(U* data, Share part, Index lines) const {
    return {data, samples().lanes(part.batch), lines};
  }

  bool learning_f() const { return !options_.known_f && !step_.hold_f; }

  /// For g and h. The first step has nothing to damp them toward.
  T output_damping() const { return static_cast<T>(first_step_ ? 1 : step_.damping); }

  void gather_workers();
  void update_row_weights();
  void update_offsets();
  void coast();
  Movement movement() const;

  const Kernels<T>& kernels_ = kernels<T>();
  LayerOptions options_;
  StepOptions step_;
  bool first_step_ = true;
  double scale_;  ///< 1 / sqrt(R)
  Factor<T> f_;
  Factor<T> x_;
  Panels<T> g_;
  Offsets offsets_;
  Aligned<T> f_velocity_;  ///< a running mean of the updates of F
  Coupling<T> from_f_;
  Coupling<T> from_x_;
  std::vector<Workspace> workspaces_;
};

}  // namespace spinodal::amp
