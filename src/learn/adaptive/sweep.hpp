#pragma once

#include <cstdint>
#include <span>

#include "learn/adaptive/panel.hpp"

// One Gibbs sweep over a tile of one factor, given the other. It serves X, whose lanes are samples and whose lines are
// rows, and F, for which they trade places. No lane's result depends on another lane.
namespace spinodal::adaptive {

/// A non-zero entry of the other factor.
struct Term {
  std::uint32_t line;
  float value;
  float weighted;  ///< the value times the line's precision
};

/// The prior of a value: 0, or else a Gaussian.
struct Slab {
  float odds_of_zero = 0;
  float centre = 0;
  float precision = 1;
};

/// An atom's part in a sweep.
struct Site {
  std::span<const Term> terms;
  const Slab* slabs;   ///< one for each class of lanes
  bool positive;       ///< the Gaussians, whose centre must be 0, are folded
  std::uint32_t salt;  ///< new in each sweep
};

/// Each pointer leads to a tile of a Panel.
struct Sweep {
  std::span<const Site> sites;
  bool dense;                    ///< each site has a term for every line, in order
  float* values;                 ///< a line for each site
  float* residual;               ///< kept up to date at unseen entries too
  const float* seen;             ///< 1 or 0
  const float* noise_precision;  ///< one line: the lane's factor on the precision of the noise
  const float* prior_precision;  ///< one line: its factor on that of the Gaussians
  const std::int32_t* classes;   ///< null if there is only one
  const std::uint32_t* keys;     ///< of each lane's random numbers

  /// In (-1, 0]: a value that stays non-zero lands this many times as far from its conditional mean as it was, plus
  /// noise. That is Adler's overrelaxation, which keeps the posterior and shortens the random walk.
  float recoil;

  // If not null, each value's conditional mean and probability of being non-zero are added to these.
  float* mean_sums;
  float* active_sums;
};

void run(const Sweep& sweep);

/// The standard normal number that belongs to a key and a salt, to 12 bits; and the uniform one.
float normal_of(std::uint32_t key, std::uint32_t salt);
double uniform_of(std::uint32_t key, std::uint32_t salt);

}  // namespace spinodal::adaptive
