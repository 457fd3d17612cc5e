#include "spinodal/solve.hpp"

#include <cmath>

#include "model/keys.hpp"
#include "theory/control.hpp"
#include "theory/critical.hpp"
#include "theory/line.hpp"
#include "theory/rie.hpp"

namespace spinodal {

Solution solve(const Parameters& parameters, const SolveOptions& options) {
  check_along(parameters, options.along);
  const std::string& key = model_key(options.along).name;
  const bool at_point = (key == "pi" && known_matrix(parameters)) ||
                        (!options.thresholds_only && !std::isnan(std::get<double>(get(parameters, key))));
  // The line comes first: along eta it needs a pi, even if eta = 0 at the point.
  const Parameters scanned = validated(scanned_model(parameters, key));
  const Parameters model = at_point ? validated(parameters) : scanned;

  Solution solution{.thresholds = solve_line(scanned, key, {}).thresholds};
  if (has_critical_point(model) && (at_point || key == "delta" || key == control_key(model))) {
    solution.critical = critical_point(model);
  }
  if (!at_point) return solution;
  solution.prediction = predict(model);
  if (solution.prediction->failure.empty()) solution.fixed_points = fixed_points(model);
  solution.rie_mse_z = rie_mse_z(model);
  solution.formula_refuted = formula_refuted(solution.prediction->mmse.z, solution.rie_mse_z);
  return solution;
}

}  // namespace spinodal
