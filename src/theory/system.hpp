#pragma once

#include <span>
#include <vector>

#include "spinodal/parameters.hpp"

namespace spinodal {

/// State evolution as a map of signal-to-noise ratios, s <- T(s, control), in which each T rises with every s. A model
/// that implements this has its fixed points found and followed by theory/continuation.
class System {
 public:
  using LogSnrs = std::span<const double>;

  virtual ~System() = default;

  /// T: the ratios after a step, and not their logarithms.
  virtual std::vector<double> step(LogSnrs snrs, double control) const = 0;

  /// The relative size of the jumps and ripples that tables leave in T.
  virtual double roughness() const = 0;

  virtual Errors errors(LogSnrs snrs) const = 0;
  virtual double free_entropy(LogSnrs snrs, double control) const = 0;
};

/// The logarithms of a system's ratios, and then that of its control.
using LogPoint = std::vector<double>;

inline System::LogSnrs snrs_of(const LogPoint& point) { return {point.data(), point.size() - 1}; }

}  // namespace spinodal
