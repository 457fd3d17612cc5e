#pragma once

#include "learn/method.hpp"

namespace spinodal {

/// One-layer AMP, extended to models with hidden layers. Any other model goes straight to it.
Method with_hidden_layers(const Method& one_layer);

}  // namespace spinodal
