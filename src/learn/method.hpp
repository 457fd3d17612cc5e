#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "model/key.hpp"
#include "model/planted.hpp"
#include "spinodal/instance.hpp"

namespace spinodal {

enum class Start { blind, informed };

/// Why an algorithm stopped. The first three are the status codes of the results file.
enum class Outcome : std::int8_t { converged = 0, out_of_steps = 1, diverged = 2, interrupted = -1 };

/// What an algorithm is handed. From a blind start, nothing in here leads to the truth.
struct Lesson {
  const Observation& seen;
  Parameters model;      ///< what the student believes: seen.model with `assume` applied
  Assignments settings;  ///< a value for each of the method's keys
  std::uint64_t seed = 0;
  const Truth* informed = nullptr;  ///< where an informed start begins; null for a blind one
  int threads = 1;
  std::stop_token stop;  ///< to be looked at several times a second

  /// If set, is called with the estimate at the start and after each step.
  std::function<void(const Estimate&)> observe;

  double setting(std::string_view name) const { return std::get<double>(settings.at(std::string(name))); }
};

struct Learned {
  Estimate estimate;
  Outcome outcome = Outcome::converged;
  std::int64_t iterations = 0;
  Assignments learned;                 ///< [model] keys that the algorithm estimated from the data
  double autocorrelation_time = kNaN;  ///< of a sampler's slowest matrix, in steps
};

/// What a trial is expected to need, beside its instance. Used to order tasks and to refuse what cannot fit.
struct Demand {
  double seconds = 0;  ///< on one core of about 50 GFLOP/s
  double bytes = 0;
  std::int64_t most_steps = 0;  ///< a bound on the calls of Lesson::observe, less one
};

/// An algorithm.
struct Method {
  std::string name;
  std::string help;
  std::string revision;   ///< changes whenever its results do
  std::vector<Key> keys;  ///< its settings, each with a default

  /// Why it cannot serve this model from this start, with the mend; nothing if it can.
  std::function<std::optional<std::string>(const Parameters&, Start)> objection;
  std::function<Demand(const Parameters&, const Shape&, const Assignments& settings, Start)> demand;
  std::function<Learned(const Lesson&)> learn;
};

}  // namespace spinodal
