#include "theory/layers/reduction.hpp"

#include <algorithm>

#include "model/keys.hpp"
#include "model/model.hpp"

namespace spinodal {
namespace {

bool whitens(const Parameters& p) {
  if (p.eta > 0 || known_matrix(p) || p.alpha > p.layers.front().width) return false;
  const auto exact = [](const RowClass& rows) {
    return rows.channel.gaussian() && rows.channel.information_dimension() == 1;
  };
  return Activation(p.layers.front().activation).linear() && std::ranges::all_of(Model(p).rows, exact);
}

}  // namespace

Reduction::Reduction(const Parameters& parameters) : model_(parameters) {
  while (whitens(model_)) {
    const LayerParameters layer = model_.layers.front();
    removed_.insert(removed_.begin(), layer);
    model_.layers.erase(model_.layers.begin());
    model_.delta = layer.delta;
    model_.eta = layer.eta;
    model_.f_prior = "gaussian";
    model_.f_rho = 1;
    model_.outlier_share = 0;
  }
}

Errors Reduction::restore(Errors errors) const {
  for (const LayerParameters& layer : removed_) {
    const double seen = model_.alpha / layer.width;  // of the rest of its matrix only the copy tells
    errors.inner_f.insert(errors.inner_f.begin(), seen * errors.f + (1 - seen) / (1 + 1 / layer.eta));
    errors.f = errors.z = 0;
  }
  return errors;
}

bool formula_overcounts(const Parameters& parameters) {
  const Parameters model = Reduction(parameters).model();
  double seen = model.alpha;
  for (const LayerParameters& layer : model.layers) {
    if (layer.eta > 0 && layer.width > seen) return true;
    seen = std::min(seen, layer.width);
  }
  return false;
}

}  // namespace spinodal
