#include "sweep/job/formula.hpp"

#include <fmt/format.h>
#include <muParser.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cmath>
#include <mutex>

#include "model/keys.hpp"

namespace spinodal::sweep {
namespace {

constexpr int kDigits = 12;
constexpr std::size_t kLongestFormula = 1000;
constexpr const char* kGrammar =
    "a formula has numbers, names, + - * / ^, brackets, and sqrt, exp, log, log10, abs, round, min(a, b) and max(a, b)";

/// muParser would also take assignments, comparisons, conditions and strings.
bool is_arithmetic(unsigned char c) {
  return std::isalnum(c) || std::ranges::count(std::string_view("_. +-*/^(),"), c);
}

std::string without_blanks(std::string text) {
  std::erase(text, ' ');
  return text;
}

void define_functions(mu::Parser& parser) {
  parser.ClearConst();
  parser.ClearFun();
  parser.DefineConst("inf", kInfinity);
  parser.DefineFun(
      "sqrt", +[](double x) { return std::sqrt(x); });
  parser.DefineFun(
      "exp", +[](double x) { return std::exp(x); });
  parser.DefineFun(
      "log", +[](double x) { return std::log(x); });
  parser.DefineFun(
      "log10", +[](double x) { return std::log10(x); });
  parser.DefineFun(
      "abs", +[](double x) { return std::abs(x); });
  parser.DefineFun(
      "round", +[](double x) { return std::round(x); });
  // What is not a number must not vanish in these.
  parser.DefineFun(
      "min", +[](double x, double y) { return std::isnan(y) ? y : std::min(x, y); });
  parser.DefineFun(
      "max", +[](double x, double y) { return std::isnan(y) ? y : std::max(x, y); });
}

}  // namespace

double rounded(double value) {
  std::array<char, 32> digits{};
  const auto end = std::to_chars(digits.begin(), digits.end(), value, std::chars_format::scientific, kDigits - 1);
  std::from_chars(digits.begin(), end.ptr, value);
  return value + 0.0;
}

struct Formula::Parsed {
  std::string text;
  std::vector<std::string> arguments;
  std::mutex mutex;  ///< of the two below
  std::vector<double> numbers;
  mu::Parser parser;
};

Formula::Formula(std::string_view text) : parsed_(std::make_shared<Parsed>()) {
  if (text.size() > kLongestFormula) {
    throw InputError(fmt::format("a formula has at most {} characters; name its parts in [vary]", kLongestFormula));
  }
  std::string& own = parsed_->text = text;
  std::ranges::replace_if(
      own, [](unsigned char c) { return std::isspace(c); }, ' ');
  if (!std::ranges::all_of(own, is_arithmetic)) throw InputError(fmt::format("this is no arithmetic; {}", kGrammar));
  for (std::size_t at = 0; (at = own.find("**", at)) != std::string::npos;) own.replace(at, 2, "^");

  mu::Parser& parser = parsed_->parser;
  try {
    define_functions(parser);
    parser.DefineNameChars((std::string(parser.ValidNameChars()) + ".").c_str());
    parser.EnableOptimizer(false);  // it regroups sums and products
    parser.SetExpr(own);
    const mu::varmap_type used = parser.GetUsedVar();
    parsed_->numbers.resize(used.size());
    for (const auto& entry : used) {
      parser.DefineVar(entry.first, &parsed_->numbers[parsed_->arguments.size()]);
      parsed_->arguments.push_back(is_model_key(entry.first) ? model_key(entry.first).name : entry.first);
    }
    parser.Eval();
  } catch (const mu::ParserError& error) {
    throw InputError(fmt::format("{}; {}", error.GetMsg(), kGrammar));
  }
  if (parser.GetNumResults() != 1) throw InputError("a formula gives one number; write decimals with a point");
}

const std::string& Formula::text() const { return parsed_->text; }

const std::vector<std::string>& Formula::arguments() const { return parsed_->arguments; }

std::optional<double> Formula::operator()(const Lookup& number) const {
  const std::scoped_lock lock(parsed_->mutex);
  for (std::size_t i = 0; i < arguments().size(); ++i) {
    const std::optional<double> value = number(arguments()[i]);
    if (!value) return std::nullopt;
    parsed_->numbers[i] = *value;
  }
  return rounded(parsed_->parser.Eval());
}

bool Formula::operator==(const Formula& other) const { return without_blanks(text()) == without_blanks(other.text()); }

const Formula* formula_of(const Formulas& formulas, std::string_view name) {
  const auto found = std::ranges::find(formulas, name, &Derived::name);
  return found == formulas.end() ? nullptr : &found->formula;
}

std::vector<std::string> put_in_order(Formulas& formulas) {
  Formulas ordered;
  std::vector<std::string> chain;
  const std::function<bool(const std::string&)> place = [&](const std::string& name) {
    const Formula* formula = formula_of(formulas, name);
    if (!formula || formula_of(ordered, name)) return true;
    const bool closes = std::ranges::count(chain, name) > 0;
    chain.push_back(name);
    if (closes || !std::ranges::all_of(formula->arguments(), place)) return false;
    chain.pop_back();
    ordered.push_back({name, *formula});
    return true;
  };
  if (!std::ranges::all_of(formulas, place, &Derived::name))
    return {std::ranges::find(chain, chain.back()), chain.end()};
  formulas = std::move(ordered);
  return {};
}

}  // namespace spinodal::sweep
