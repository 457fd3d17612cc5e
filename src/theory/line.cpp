#include "theory/line.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

#include "model/keys.hpp"
#include "spinodal/error.hpp"
#include "theory/control.hpp"
#include "theory/layers/reduction.hpp"
#include "theory/noise.hpp"
#include "theory/scan.hpp"

namespace spinodal {
namespace {

/// The result of `compute`, or NaN throughout with the reason why it failed.
template <class Function>
auto attempt(const Function& compute) -> decltype(compute()) {
  try {
    return compute();
  } catch (const std::runtime_error& error) {
    return {.failure = error.what()};
  }
}

/// One diagram serves the thresholds and every point.
Line along_control(const Parameters& parameters, std::span<const double> values, const Success& success) {
  Diagram diagram;
  Line line{.thresholds = attempt([&]() -> Thresholds {
              diagram = make_diagram(parameters);
              const double counting = counting_bound(parameters);
              const Transition transition = diagram.transition(thresholds_are_exact(parameters, counting < kInfinity));
              return {.amp = transition.amp,
                      .it = transition.it,
                      .informed = transition.informed,
                      .detect = detection_bound(parameters),
                      .counting = counting,
                      .spinodals = diagram.spinodals()};
            })};
  const SuccessTest test(success, parameters);
  const bool overcounts = formula_overcounts(parameters);
  line.points.reserve(values.size());
  for (const double value : values) {
    line.points.push_back(attempt([&] {
      if (diagram.branches.empty()) throw std::runtime_error(line.thresholds.failure);
      return diagram.predict(value, test);
    }));
    line.points.back().formula_overcounts = overcounts;
  }
  return line;
}

/// A threshold of 0 or infinity, or none, speaks of the whole range that was searched.
bool overcounted(const Thresholds& found, const Parameters& parameters, const std::string& key) {
  if (parameters.layers.empty()) return false;
  const auto at = [&](double value) { return formula_overcounts(with(parameters, {{key, value}})); };
  const std::vector<double> searched = searched_values(model_key(key), parameters);
  const auto within = [&](double value) { return value >= searched.front() && value <= searched.back(); };
  if (!within(found.amp) || !within(found.it) || !within(found.informed)) return std::ranges::any_of(searched, at);
  std::vector<double> values = found.spinodals;
  values.insert(values.end(), {found.amp, found.it, found.informed, found.detect, found.counting});
  return std::ranges::any_of(values, [&](double value) { return within(value) && at(value); });
}

}  // namespace

void check_along(const Parameters& parameters, const std::string& along) {
  const Key& key = model_key(along);
  if (key.kind != Key::Kind::number) {
    throw InputError(fmt::format("transitions lie along a number, and {} is a choice; use pi or rho, say", key.name));
  }
  if (key.hidden_layer > parameters.layers.size()) {
    throw InputError(fmt::format("transitions along {} need that layer; give the model its keys", key.name));
  }
  if (key.name == "x_mean" && parameters.x_prior != "gaussian") {
    throw InputError(
        fmt::format(R"(transitions along x_mean need x_prior = "gaussian", not "{}")", parameters.x_prior));
  }
}

Parameters scanned_model(const Parameters& parameters, const std::string& along) {
  const std::span<const double> values = model_key(along).meaning.searched;
  return with(parameters, {{along, values[values.size() / 2]}});
}

Line solve_line(const Parameters& parameters, const std::string& along, std::span<const double> values,
                const Success& success, const std::stop_token& stop) {
  const std::string& key = model_key(along).name;
  const Parameters scanned = scanned_model(parameters, key);
  const bool one_curve = key == control_key(scanned);
  Line line = one_curve ? along_control(scanned, values, success)
                        : Line{.thresholds = attempt([&] { return scan_thresholds(scanned, key, stop); })};
  line.thresholds.formula_overcounts = overcounted(line.thresholds, scanned, key);
  if (one_curve) return line;
  for (const double value : values) line.points.push_back(predict(with(parameters, {{key, value}}), success));
  return line;
}

Prediction predict(const Parameters& parameters, const Success& success) {
  Prediction prediction = attempt(
      [&] { return make_diagram(parameters).predict(control_value(parameters), SuccessTest(success, parameters)); });
  prediction.formula_overcounts = formula_overcounts(parameters);
  return prediction;
}

std::vector<FixedPoint> fixed_points(const Parameters& parameters) {
  return make_diagram(parameters).fixed_points(control_value(parameters));
}

}  // namespace spinodal
