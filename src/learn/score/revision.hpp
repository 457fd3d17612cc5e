#pragma once

#include <cstdint>

namespace spinodal {

/// Is raised by a release that changes a trial's score, so that a resumed sweep does not mix old scores with new.
inline constexpr std::int64_t kScoreRevision = 1;

}  // namespace spinodal
