#include "theory/path.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "model/keys.hpp"
#include "theory/diagram.hpp"

namespace spinodal {
namespace {

/// A range is sampled in steps of at most this share of it, and of at most this factor unless it spans many decades.
constexpr double kWidestStep = 1.0 / 24;
constexpr double kLargestFactor = 1.5;
constexpr double kMostFactors = 80;

constexpr double kFarFactor = 4;

/// An end of a range may be a model of another kind, such as one without noise. The path stays this far inside.
constexpr double kInset = 1e-9;

/// Of a range that begins at 0.
constexpr double kLeastShare = 1e-12;

bool exists(const Models& at, double position) {
  try {
    at(position);
    return true;
  } catch (const InputError&) {
    return false;
  }
}

/// The positions that have a model, and those at which the models end.
Path where_possible(const Models& at, const std::vector<double>& wanted) {
  Path path{.at = at};
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    if (!exists(at, wanted[i])) continue;
    const auto add_end = [&](double outside) {
      if (exists(at, outside)) return;
      double inside = wanted[i];
      while (std::abs(outside - inside) > kInset * inside) {
        const double middle = std::sqrt(inside) * std::sqrt(outside);
        (exists(at, middle) ? inside : outside) = middle;
      }
      if (inside != wanted[i]) path.positions.push_back(std::lerp(inside, wanted[i], kInset));
    };
    if (i > 0) add_end(wanted[i - 1]);
    path.positions.push_back(wanted[i]);
    if (i + 1 < wanted.size()) add_end(wanted[i + 1]);
  }
  if (path.positions.empty()) throw std::runtime_error("the formulas give no model in the range that is searched");
  path.typical = at(path.positions[path.positions.size() / 2]);
  return path;
}

std::vector<double> steps_between(double from, double to) {
  const double factor = std::max(kLargestFactor, std::exp((std::log(to) - std::log(from)) / kMostFactors));
  const double inset = std::min(kInset, (to - from) / to * kWidestStep);
  const double widest = std::max((to - from) * kWidestStep, to * kInset);
  std::vector<double> positions{from * (1 + inset)};
  for (double step = 0; (step = std::min(positions.back() * (factor - 1), widest)) * 1.5 < to - positions.back();) {
    positions.push_back(positions.back() + step);
  }
  positions.push_back(to * (1 - inset));
  return positions;
}

}  // namespace

Parameters scanned_model(const Parameters& parameters, const std::string& along) {
  const std::span<const double> values = model_key(along).meaning.searched;
  return with(parameters, {{along, values[values.size() / 2]}});
}

Path key_path(const Parameters& parameters, const std::string& key) {
  const Key& declared = model_key(key);
  const Parameters model = scanned_model(parameters, key);
  const auto at = [model, key](double value) { return with(model, {{key, value}}); };
  return {.at = at,
          .positions = curve_depends_on(declared, model) ? searched_values(declared, model) : std::vector{1.0},
          .typical = model,
          .up_is_easier = declared.meaning.up_is_easier(model)};
}

Path tied_path(const Models& models, const std::string& key, double known) {
  const Meaning& meaning = model_key(key).meaning;
  std::vector<double> wanted(meaning.searched.begin(), meaning.searched.end());
  if (meaning.curve == Meaning::Curve::independent) {  // as far as a curve along it would reach
    while (wanted.back() < kMostControl) wanted.push_back(std::min(wanted.back() * kFarFactor, kMostControl));
  }
  if (known > 0 && std::isfinite(known) && std::ranges::none_of(wanted, std::bind_front(exists, models))) {
    wanted.insert(std::ranges::upper_bound(wanted, known), known);
  }
  Path path = where_possible(models, wanted);
  path.up_is_easier = !meaning.up_is_easier || meaning.up_is_easier(path.typical);
  return path;
}

Path range_path(const Models& models, double from, double to, bool up_is_easier) {
  const auto shifted = [from, to](double position) {
    return position == 0 ? -kInfinity : from + (position - 1) * (to - from);
  };
  Path path = from >= 0
                  ? where_possible(models, steps_between(from > 0 ? from : to * kLeastShare, to))
                  : where_possible([=](double position) { return models(shifted(position)); }, steps_between(1, 2));
  if (from < 0) path.value = shifted;
  path.up_is_easier = up_is_easier;
  return path;
}

}  // namespace spinodal
