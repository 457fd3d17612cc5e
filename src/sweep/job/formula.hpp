#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace spinodal::sweep {

/// To 12 significant digits, so that 0.1 + 2 * 0.1 is the 0.3 that a user would type, with any library of mathematics.
double rounded(double value);

/// Arithmetic on named numbers: + - * / ^, brackets and a few functions.
class Formula {
 public:
  /// A name's number, if it has one.
  using Lookup = std::function<std::optional<double>(const std::string&)>;

  /// Throws InputError for any other text.
  explicit Formula(std::string_view text);

  const std::string& text() const;

  /// The names in it. A key of the model has its own name, so that layer2.width is layer2_width.
  const std::vector<std::string>& arguments() const;

  /// The rounded value; nothing if an argument has none. Several threads may call it.
  std::optional<double> operator()(const Lookup& number) const;

  /// Blanks make no difference.
  bool operator==(const Formula& other) const;

 private:
  struct Parsed;
  std::shared_ptr<Parsed> parsed_;
};

/// A key or a variable that follows from others.
struct Derived {
  std::string name;
  Formula formula;

  bool operator==(const Derived&) const = default;
};

using Formulas = std::vector<Derived>;

/// The formula of that name, or null.
const Formula* formula_of(const Formulas& formulas, std::string_view name);

/// A circle of formulas, as in {a, b, a}; empty if there is none. Then each formula has been put after its arguments'.
std::vector<std::string> put_in_order(Formulas& formulas);

}  // namespace spinodal::sweep
