#pragma once

#include <span>
#include <string>
#include <vector>

#include "learn/checkpoint.hpp"
#include "learn/method.hpp"
#include "spinodal/score.hpp"

namespace spinodal {

std::span<const Method> built_in_methods();

/// Throws InputError, with a suggestion, for an unknown name.
const Method& find_method(std::string_view name);

/// A method with its settings: an [algorithms.NAME] table of a job.
struct Algorithm {
  Method method;
  Assignments settings;  ///< a value for each of the method's keys
  Assignments assume;    ///< [model] values that the student believes in place of the teacher's
};

/// Checks the given settings and adds the defaults of the rest. Throws InputError.
Algorithm configure(const Method& method, const Assignments& settings = {}, const Assignments& assume = {});

/// Why the algorithm, with what it assumes, cannot serve this model from this start; nothing if it can.
std::optional<std::string> objection(const Algorithm& algorithm, const Parameters& teacher, Start start);

struct TrialOptions {
  Start start = Start::blind;
  bool trace = false;
  int threads = 1;
  std::stop_token stop;
  Checkpoint* checkpoint = nullptr;
};

struct TrialResult {
  Outcome outcome = Outcome::converged;
  Score score;  ///< NaN after divergence or an interruption
  std::int64_t iterations = 0;
  double seconds = 0;                  ///< in the algorithm, without making and scoring the instance
  std::vector<Errors> trace;           ///< at the start and after each step, if asked for
  double autocorrelation_time = kNaN;  ///< as in Learned
  std::vector<Extra> extras;
};

/// Runs the algorithm on given data, from a blind start and without a trace. An estimate that is not finite has the
/// outcome `diverged`. Throws InputError if the algorithm has an objection.
Learned run_algorithm(const Observation& seen, const Algorithm& algorithm, std::uint64_t seed,
                      const TrialOptions& options = {});

/// Plants an instance, runs the algorithm on it and scores the answer.
TrialResult run_trial(const Parameters& teacher, const InstanceId& id, const Algorithm& algorithm,
                      const TrialOptions& options = {});

}  // namespace spinodal
