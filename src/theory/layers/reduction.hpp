#pragma once

#include "spinodal/parameters.hpp"

namespace spinodal {

/// A model without the outer layers that whitening removes (docs/layers.md, "A layer wider than what is seen of
/// it"). If Y = F H exactly, with F known and H a linear layer of at least as many rows, then (F F^T)^(-1/2) Y is the
/// output of a layer like H that has only as many rows as Y. A model whose matrices are all known stays as it is.
class Reduction {
 public:
  explicit Reduction(const Parameters& parameters);

  const Parameters& model() const { return model_; }

  /// The errors of the whole model, from those of the reduced one.
  Errors restore(Errors errors) const;

 private:
  Parameters model_;
  std::vector<LayerParameters> removed_;  ///< from the inside out
};

/// Whether, after that reduction, an unknown matrix feeds a layer that is wider than one outside it. The formula then
/// counts unknowns that the data may not depend on.
bool formula_overcounts(const Parameters& parameters);

}  // namespace spinodal
