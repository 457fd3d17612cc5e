#pragma once

#include "learn/amp/engine.hpp"

namespace spinodal::amp {

/// Where settling begins.
struct Initialization {
  Em em;
  Starts starts;            ///< none for plain_starts()
  bool unreliable = false;  ///< X cannot set the lengths of atoms that may be wrong

  void persist(Archive& archive) { archive(em, starts, unreliable); }
};

/// What a blind start does before it settles.
class Initializer : public Steppable {
 public:
  /// Once, after plan() has returned false.
  virtual Initialization finish() = 0;
};

}  // namespace spinodal::amp
