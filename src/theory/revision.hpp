#pragma once

#include <cstdint>

namespace spinodal {

/// Is raised by a release that corrects a prediction, so that a resumed sweep computes its stored ones again.
inline constexpr std::int64_t kTheoryRevision = 2;

}  // namespace spinodal
