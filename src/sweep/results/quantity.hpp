#pragma once

#include <functional>
#include <string>
#include <vector>

#include "sweep/results/table.hpp"

namespace spinodal::sweep {

/// A variable of the results file and how to get it, so that master and worker agree on the order of a row.
template <class Source>
struct Quantity {
  Variable variable;
  std::function<double(const Source&)> get;
};

template <class Source>
using Quantities = std::vector<Quantity<Source>>;

/// mse_x, mse_f, mse_z, layer2_mse_f and so on, between `prefix` and `remark`. The prefix mmse_ gives mmse_x.
inline Quantities<Errors> error_quantities(std::size_t hidden_layers, const std::string& prefix = "",
                                           const std::string& remark = "") {
  const auto variable = [&](const std::string& name, const std::string& of) {
    const bool doubled = prefix.ends_with("mse_") && name.starts_with("mse_");
    return Variable{prefix + (doubled ? name.substr(name.find('_') + 1) : name),
                    "mean squared error of " + of + (remark.empty() ? "" : ", " + remark)};
  };
  Quantities<Errors> quantities{
      {variable("mse_x", "X"), &Errors::x}, {variable("mse_f", "F"), &Errors::f}, {variable("mse_z", "Z"), &Errors::z}};
  for (std::size_t k = 0; k < hidden_layers; ++k) {
    const std::string layer = std::to_string(k + 2);
    quantities.push_back({variable("layer" + layer + "_mse_f", "the matrix of layer " + layer),
                          [k](const Errors& errors) { return k < errors.inner_f.size() ? errors.inner_f[k] : kNaN; }});
  }
  return quantities;
}

/// Adds the quantities of a part of the source, which `select` picks.
template <class Source, class Inner, class Select>
void add_through(Quantities<Source>& to, const Quantities<Inner>& inner, Select select) {
  for (const Quantity<Inner>& quantity : inner) {
    to.push_back({quantity.variable,
                  [get = quantity.get, select](const Source& source) { return get(std::invoke(select, source)); }});
  }
}

template <class Source>
std::vector<Column> columns_of(const Quantities<Source>& quantities) {
  std::vector<Column> columns;
  for (const Quantity<Source>& quantity : quantities) columns.push_back({quantity.variable});
  return columns;
}

}  // namespace spinodal::sweep
