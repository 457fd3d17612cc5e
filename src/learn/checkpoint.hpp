#pragma once

#include <cstdint>
#include <functional>

#include "learn/archive.hpp"

namespace spinodal {

/// Passes a state through an archive.
using Persist = std::function<void(Archive&)>;

/// Where a runner keeps its state between two steps. The place decides how often that is worth its cost.
class Checkpoint {
 public:
  struct Moment {
    std::int64_t steps = 0;
    double step_seconds = 0;  ///< of the last one
    bool stopping = false;    ///< there will be no other chance
  };

  virtual ~Checkpoint() = default;

  /// Loads the state that an earlier run left, if there is one.
  virtual void restore(const Persist& state) = 0;

  /// Saves the state, if that is due.
  virtual void offer(const Moment& moment, const Persist& state) = 0;
};

}  // namespace spinodal
