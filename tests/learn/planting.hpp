#pragma once

#include <sstream>
#include <string>
#include <vector>

#include "learn/trial.hpp"
#include "model/keys.hpp"
#include "model/planted.hpp"

namespace spinodal::testing {

/// A model from `KEY=VALUE` words, as on a command line.
inline Parameters model_of(const std::string& text) {
  std::istringstream stream(text);
  std::vector<std::string> words;
  for (std::string word; stream >> word;) words.push_back(word);
  return validated(with({}, parse_assignments(words)));
}

inline Instance instance_of(const std::string& text, Index atoms) { return plant(model_of(text), {.atoms = atoms}); }

inline Algorithm algorithm_of(const std::string& name, const Assignments& settings = {},
                              const Assignments& assume = {}) {
  return configure(find_method(name), settings, assume);
}

/// The mean errors of the first `count` instances. A diverged trial makes them NaN.
inline Errors mean_errors(const Parameters& model, Index atoms, int count, const Algorithm& algorithm,
                          Start start = Start::blind) {
  Errors mean{.x = 0, .f = 0, .z = 0};
  for (int trial = 0; trial < count; ++trial) {
    const InstanceId id{.atoms = atoms, .trial = static_cast<std::uint64_t>(trial)};
    const Errors errors = run_trial(model, id, algorithm, {.start = start}).score.mse;
    mean.x += errors.x / count;
    mean.f += errors.f / count;
    mean.z += errors.z / count;
  }
  return mean;
}

}  // namespace spinodal::testing
