#include "cli/json.hpp"

#include <cmath>
#include <nlohmann/json.hpp>

namespace spinodal::cli {
namespace {

using Tree = nlohmann::ordered_json;

template <class T>
Tree encode(const T& value) {
  return value;
}

Tree encode(double value) {
  if (std::isnan(value)) return nullptr;
  if (std::isinf(value)) return value > 0 ? "inf" : "-inf";
  return value;
}

Tree encode(const std::vector<double>& values) {
  Tree array = Tree::array();
  for (const double value : values) array.push_back(encode(value));
  return array;
}

}  // namespace

std::string to_json(const Json& object) {
  Tree tree = Tree::object();
  for (const auto& member : object) {
    tree[member.first] = std::visit([](const auto& value) { return encode(value); }, member.second);
  }
  // A path, or the output of a user's program, need not be valid UTF-8.
  return tree.dump(2, ' ', false, Tree::error_handler_t::replace);
}

}  // namespace spinodal::cli
