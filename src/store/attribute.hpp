#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace spinodal::store {

/// A label on a group or a variable. Text may be of any length; the int8 list is for CF's `flag_values`.
using Attribute = std::variant<std::int64_t, double, std::string, std::vector<double>, std::vector<std::int8_t>>;
using Attributes = std::map<std::string, Attribute>;

/// The number or the text of an attribute; nothing for a list.
std::optional<std::variant<double, std::string>> scalar(const Attribute& attribute);

/// The CF attributes that name the codes of an int8 variable. A meaning is one word, such as "out_of_steps".
Attributes flag_attributes(const std::string& long_name, const std::map<std::int8_t, std::string>& meanings);

}  // namespace spinodal::store
