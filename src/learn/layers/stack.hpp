#pragma once

#include <deque>
#include <optional>

#include "learn/amp/observed.hpp"
#include "learn/amp/priors.hpp"
#include "learn/layers/hidden_units.hpp"
#include "learn/layers/level.hpp"

namespace spinodal::amp {

/// Multi-layer AMP: a Layer for each product, joined by hidden units. It works in double precision, since the hidden
/// units' posterior, and not the products, takes most of the time.
class Stack {
 public:
  /// The lesson, the model and the pool are borrowed.
  Stack(const Lesson& lesson, const Model& model, const std::vector<Level>& levels,
        const std::vector<LevelStart>& starts, ThreadPool& pool);

  /// Tells of the layer that is furthest from rest. Throws Interruption, between two batches, after a stop.
  Movement step(double damping);

  Estimate estimate();

 private:
  const Lesson& lesson_;
  ThreadPool& pool_;
  double heat_;                ///< added to the noise of Y
  std::vector<double> floor_;  ///< of each layer's variance
  std::deque<Layer<double>> layers_;
  std::deque<Atoms<double>> f_priors_;
  std::deque<HiddenUnits> hidden_;  ///< the input of each layer but the last
  std::optional<Observed<double>> data_;
  Entries<double> x_prior_;
};

}  // namespace spinodal::amp
