#include "theory/control.hpp"

#include <fmt/format.h>

#include <stdexcept>

#include "model/keys.hpp"
#include "theory/bounds.hpp"
#include "theory/layers/counting.hpp"
#include "theory/layers/layers.hpp"
#include "theory/one_layer.hpp"

namespace spinodal {

std::string control_key(const Parameters& parameters) { return known_matrix(parameters) ? "alpha" : "pi"; }

void check_control(const std::string& key, double value) {
  if (value >= kLeastControl && value <= kMostControl) return;
  throw std::runtime_error(fmt::format("{} = {} lies outside [{:g}, {:g}], the range in which the theory is solved",
                                       key, value, kLeastControl, kMostControl));
}

double control_value(const Parameters& parameters) {
  const double value = known_matrix(parameters) ? parameters.alpha : parameters.pi;
  check_control(control_key(parameters), value);
  return value;
}

Diagram make_diagram(const Parameters& parameters) {
  if (!known_matrix(parameters)) check_control("alpha", parameters.alpha);
  return parameters.layers.empty() ? one_layer_diagram(parameters) : layered_diagram(parameters);
}

double detection_bound(const Parameters& parameters) {
  if (!parameters.layers.empty()) return layered_detection(parameters);
  const Equations equations(parameters);
  return known_matrix(parameters) ? alpha_detect(equations, equations.f_side(0).risk)
                                  : pi_detect(equations, parameters.alpha, parameters.eta);
}

double counting_bound(const Parameters& parameters) {
  if (!parameters.layers.empty()) return layered_counting(parameters);
  Parameters noiseless = parameters;
  noiseless.delta = 0;
  const Equations equations(noiseless);
  return known_matrix(parameters) ? alpha_exact(equations) : pi_exact(equations, parameters.alpha);
}

}  // namespace spinodal
