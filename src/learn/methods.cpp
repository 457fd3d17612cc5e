#include <fmt/format.h>

#include "learn/trial.hpp"
#include "spinodal/error.hpp"

namespace spinodal {

std::span<const Method> built_in_methods() {
  static const std::vector<Method> methods{amp_method(),  amp_full_method(), asp_method(),   mod_method(),
                                           ksvd_method(), l1_method(),       gibbs_method(), rie_method()};
  return methods;
}

const Method& find_method(std::string_view name) {
  std::vector<std::string> names;
  for (const Method& method : built_in_methods()) {
    if (method.name == name) return method;
    names.push_back(method.name);
  }
  throw InputError(fmt::format("unknown algorithm \"{}\"; {}", name, suggest(name, names)));
}

}  // namespace spinodal
