#include "theory/control.hpp"

#include "model/keys.hpp"
#include "theory/bounds.hpp"
#include "theory/layers/counting.hpp"
#include "theory/layers/layers.hpp"
#include "theory/one_layer.hpp"

namespace spinodal {

std::string control_key(const Parameters& parameters) { return known_matrix(parameters) ? "alpha" : "pi"; }

double control_value(const Parameters& parameters) {
  return known_matrix(parameters) ? parameters.alpha : parameters.pi;
}

Diagram make_diagram(const Parameters& parameters) {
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
