#pragma once

#include <stop_token>

#include "learn/gibbs/chain.hpp"

namespace spinodal::gibbs {

/// Redraws each entry of X given all the others, atom by atom and many samples at once. A Gaussian entry that stays
/// non-zero keeps its value, which is the joint move's to change. Keeps the residual up to date, but not z.
/// `seen` is 1 or 0 for each entry of Y, or empty if all are seen.
void redraw_sites(State& state, const Matrix& seen, const Prior& prior, double delta, Draws& draws,
                  const std::stop_token& stop);

}  // namespace spinodal::gibbs
