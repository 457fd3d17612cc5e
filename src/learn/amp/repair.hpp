#pragma once

#include <optional>
#include <vector>

#include "learn/amp/layer.hpp"

namespace spinodal::amp {

/// The less used of the two atoms that are most alike, if they are near twins.
std::optional<Index> lesser_twin(const Layer<float>& layer);

/// That, or else the least used atom if it has under `least_use` of the median's use.
std::optional<Index> idle_atom(const Layer<float>& layer, double least_use);

/// The direction that explains most of the residuals of the samples whose X is least certain, with an atom's length.
std::vector<double> lacking_atom(const Layer<float>& layer);

}  // namespace spinodal::amp
