#pragma once

#include "learn/adaptive/chain.hpp"

namespace spinodal::adaptive {

/// Where a sample has nearly as many non-zero codes as entries, a chain takes very long to find them, and AMP does not.
/// So each sample gets AMP's codes if they describe it more briefly than the chain's. AMP needs one class and atoms
/// that are nearly orthogonal; otherwise this does nothing.
void offer_amp_codes(Chain& chain);

}  // namespace spinodal::adaptive
