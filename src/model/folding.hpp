#pragma once

#include <vector>

#include "model/channel.hpp"

namespace spinodal {

/// What it changes to see |u| in place of u = z + noise, averaged as in ChannelRisk.
struct Folding {
  double m_hat;       ///< the new value, not the change
  double g_variance;  ///< of g_out between the two signs of u; the error of z rises by v^2 times this
  double psi_rise;
};

/// For any mixture of noises, q >= 0 and v plus each variance > 0.
Folding fold(const std::vector<Noise>& noises, double q, double v);

}  // namespace spinodal
