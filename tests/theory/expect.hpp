#pragma once

#include <boost/test/unit_test.hpp>
#include <cmath>
#include <cstdlib>
#include <iterator>
#include <sstream>
#include <string>

#include "model/activation.hpp"
#include "model/keys.hpp"
#include "model/law.hpp"
#include "numerics/random.hpp"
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
  for (const Key& key : model_keys(parameters)) {
    const Value value = get(parameters, key.name);
    if (value == key.fallback || (value.index() == 0 && std::isnan(std::get<double>(value)))) continue;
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

inline void expect_close(const std::vector<double>& found, const std::vector<double>& expected, double tolerance) {
  BOOST_TEST(found.size() == expected.size());
  for (std::size_t i = 0; i < std::min(found.size(), expected.size()); ++i) {
    expect_close(found[i], expected[i], tolerance);
  }
}

/// Rounds to `expected`, whose last digit is worth `digit`.
inline void expect_digits(double found, double expected, double digit) {
  expect_close(found, expected, digit / 2 / expected);
}

inline void expect_errors(const Errors& found, double x, double f, double tolerance) {
  expect_close(found.x, x, tolerance);
  expect_close(found.f, f, tolerance);
}

/// How many random cases a test draws: its usual number, times THEORY_TEST_ROUNDS if that is set.
inline int rounds(int usual) {
  const char* factor = std::getenv("THEORY_TEST_ROUNDS");
  return factor != nullptr ? static_cast<int>(usual * std::stod(factor)) : usual;
}

/// Seeded draws that are the same on every platform.
class Dice {
 public:
  explicit Dice(const char* stream) : random_(1, stream) {}

  bool chance(double probability) { return uniform() < probability; }

  /// Uniform in the logarithm.
  double between(double low, double high) { return low * std::pow(high / low, uniform()); }

  template <class List>
  auto pick(const List& list) {
    return list[static_cast<std::size_t>(uniform() * static_cast<double>(list.size()))];
  }

 private:
  double uniform() {
    std::array<double, 1> drawn{};
    random_.uniform(count_++, drawn);
    return drawn[0];
  }

  Random random_;
  std::uint64_t count_ = 0;
};

/// Any combination of priors and channels.
inline Parameters random_model(Dice& dice) {
  Parameters p{.alpha = dice.between(0.1, 20), .pi = dice.between(0.3, 50)};
  p.rho = dice.pick(std::array{0.02, 0.1, 0.3, 0.7, 1.0});
  p.delta = dice.chance(0.2) ? 0 : dice.between(1e-7, 1);
  p.eta = dice.chance(0.5) ? kInfinity : dice.chance(0.3) ? 0 : dice.between(1e-3, 100);
  p.x_prior = dice.pick(law_names());
  p.activation = dice.pick(activation_names());
  if (p.x_prior == "gaussian" && dice.chance(0.3)) p.x_mean = dice.pick(std::array{-0.1, 1.0, 3.0});
  if (dice.chance(0.3)) p.f_prior = "binary";
  if (dice.chance(0.3)) p.f_rho = dice.pick(std::array{0.1, 0.3});
  if (dice.chance(0.3)) p.observed = dice.between(0.2, 1);
  if (dice.chance(0.4)) {
    p.outliers = dice.chance(0.5) ? "rows" : "entries";
    p.outlier_share = dice.between(0.02, 0.9);
    p.outlier_delta = dice.chance(0.1) ? 0 : dice.between(1e-3, 30);
  }
  return p;
}

}  // namespace spinodal
