#include "theory/line.hpp"

#include <fmt/format.h>

#include <stdexcept>

#include "model/keys.hpp"
#include "spinodal/error.hpp"
#include "theory/control.hpp"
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
Line along_control(const Parameters& parameters, const std::string& key, std::span<const double> values,
                   const Success& success) {
  Diagram diagram;
  Line line{.thresholds = attempt([&]() -> Thresholds {
              diagram = make_diagram(parameters);
              const Arrival arrival = diagram.arrival();
              return {.amp = arrival.amp,
                      .it = arrival.it,
                      .informed = arrival.informed,
                      .detect = detection_bound(parameters),
                      .counting = counting_bound(parameters),
                      .spinodals = diagram.spinodals()};
            })};
  const SuccessTest test(success, parameters);
  line.points.reserve(values.size());
  for (const double value : values) {
    line.points.push_back(attempt([&] {
      if (diagram.stretches.empty()) throw std::runtime_error(line.thresholds.failure);
      return diagram.predict(value, test);
    }));
  }
  return line;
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
                const Success& success) {
  const std::string& key = model_key(along).name;
  const Parameters scanned = scanned_model(parameters, key);
  if (key == control_key(scanned)) return along_control(parameters, key, values, success);
  Line line{.thresholds = attempt([&] { return scan_thresholds(scanned, key); })};
  for (const double value : values) line.points.push_back(predict(with(parameters, {{key, value}}), success));
  return line;
}

Prediction predict(const Parameters& parameters, const Success& success) {
  return attempt(
      [&] { return make_diagram(parameters).predict(control_value(parameters), SuccessTest(success, parameters)); });
}

std::vector<FixedPoint> fixed_points(const Parameters& parameters) {
  return make_diagram(parameters).fixed_points(control_value(parameters));
}

}  // namespace spinodal
