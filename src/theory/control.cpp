#include "theory/control.hpp"

#include "model/keys.hpp"
#include "theory/bounds.hpp"
#include "theory/layers/counting.hpp"
#include "theory/layers/layers.hpp"
#include "theory/layers/reduction.hpp"
#include "theory/noise.hpp"
#include "theory/one_layer.hpp"

namespace spinodal {

std::string control_key(const Parameters& parameters) { return known_matrix(parameters) ? "alpha" : "pi"; }

double control_value(const Parameters& parameters) {
  return known_matrix(parameters) ? parameters.alpha : parameters.pi;
}

Diagram make_diagram(const Parameters& parameters) {
  const Reduction reduction(parameters);
  const Parameters& model = reduction.model();
  Diagram diagram = model.layers.empty() ? one_layer_diagram(model) : layered_diagram(model);
  diagram.noiseless = noiseless(model);
  diagram.restore = std::bind_front(&Reduction::restore, reduction);
  return diagram;
}

double detection_bound(const Parameters& parameters) {
  const Parameters model = Reduction(parameters).model();
  if (!model.layers.empty()) return layered_detection(model);
  const Equations equations(model);
  return known_matrix(model) ? alpha_detect(equations, equations.f_marginal(0).risk)
                             : pi_detect(equations, model.alpha, model.eta);
}

double counting_bound(const Parameters& parameters) {
  const Parameters model = Reduction(without_least_noise(parameters)).model();
  if (!model.layers.empty()) return layered_counting(without_least_noise(model));
  const Equations equations(without_least_noise(model));
  return known_matrix(model) ? alpha_exact(equations) : pi_exact(equations, model.alpha);
}

}  // namespace spinodal
