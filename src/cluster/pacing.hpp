#pragma once

#include <algorithm>

#include "cluster/clock.hpp"

namespace spinodal::cluster {

/// How long to sleep between two looks for a message. A blocking receive would burn the core that the task needs, so a
/// rank sleeps for a share of the time that has been quiet: a busy one answers at once, and an idle one costs nothing.
inline double poll_pause(double quiet_since, double longest, bool transferring) {
  constexpr double kShare = 0.125;
  constexpr double kShortest = 50e-6;
  constexpr double kLongestInTransfer = 250e-6;  // a long message moves only while both sides call MPI
  return std::clamp(kShare * (now() - quiet_since), kShortest, transferring ? kLongestInTransfer : longest);
}

/// Finds a dead or frozen rank where the launcher does not. Silence is counted in beats of the listener and not in
/// seconds, so a job that was suspended as a whole loses nobody when it wakes.
struct Heartbeat {
  double period = 10;
  int most_missed = 12;

  double patience() const { return period * most_missed; }
};

/// Says when a period has passed since it last did.
class Metronome {
 public:
  explicit Metronome(double period) : period_(period), last_(now()) {}

  bool due() {
    if (now() - last_ < period_) return false;
    last_ = now();
    return true;
  }

 private:
  double period_;
  double last_;
};

}  // namespace spinodal::cluster
