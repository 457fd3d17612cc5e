#pragma once

#include <vector>

#include "learn/adaptive/model.hpp"

namespace spinodal::adaptive {

/// A mean written as atoms times an offset of every sample's codes.
struct Offset {
  Matrix atoms;  ///< tilted just enough for their span to hold the mean
  std::vector<double> codes;
  double cost = 0;  ///< the mean square by which that moves the samples, over that of the noise
};

/// With the least-squares offset o and the remainder r = mean - atoms o, the atoms become atoms + r w^T, where w
/// regresses 1 on the codes x + o. A row without noise is constant.
Offset offset_for(const Model& model, const Matrix& codes);

/// What that adds to each entry of mean + atoms codes.
Matrix moves_of_folding(const Model& model, const Matrix& codes);

}  // namespace spinodal::adaptive
