#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <variant>
#include <vector>

namespace spinodal::cli {

using JsonValue = std::variant<bool, std::int64_t, double, std::string, std::vector<double>, std::vector<std::string>>;

/// A flat JSON object, whose members keep their order.
using Json = std::vector<std::pair<std::string, JsonValue>>;

/// With every digit, null for NaN, "inf" and "-inf" for the infinities, and no final newline.
std::string to_json(const Json& object);

}  // namespace spinodal::cli
