#pragma once

#include <boost/test/unit_test.hpp>
#include <cmath>
#include <iterator>
#include <sstream>
#include <string>

#include "model/keys.hpp"
#include "theory/line.hpp"

namespace spinodal {

/// From words as on the command line.
inline Parameters model(const std::string& text) {
  std::istringstream stream(text);
  const std::vector<std::string> words(std::istream_iterator<std::string>(stream), {});
  Parameters parameters = with({}, parse_assignments(words));
  if (known_matrix(parameters) && std::isnan(parameters.pi)) parameters.pi = 1;
  return parameters;
}

/// The words that make it, for a failure's message.
inline std::string describe(const Parameters& parameters) {
  std::string text;
  for (const Key& key : model_keys()) {
    const Value value = get(parameters, key.name);
    if (value == key.fallback) continue;
    text += key.name + "=" + (value.index() == 0 ? to_text(value) : std::get<std::string>(value)) + " ";
  }
  return text;
}

inline Thresholds thresholds(const Parameters& parameters, const std::string& along = "pi") {
  Thresholds found = solve_line(parameters, along, {}).thresholds;
  BOOST_TEST(found.failure == "");
  return found;
}

/// Within a relative tolerance; NaN, 0 and infinity have to be met exactly.
inline void expect_close(double found, double expected, double tolerance) {
  const bool close = std::isfinite(expected) ? std::abs(found - expected) <= tolerance * std::abs(expected)
                                             : found == expected || (std::isnan(found) && std::isnan(expected));
  BOOST_TEST(close, to_text(found) << " is not " << to_text(expected) << " to " << tolerance);
}

inline void expect_errors(const Errors& found, double x, double f, double tolerance) {
  expect_close(found.x, x, tolerance);
  expect_close(found.f, f, tolerance);
}

}  // namespace spinodal
