#include "store/attribute.hpp"

namespace spinodal::store {

std::optional<std::variant<double, std::string>> scalar(const Attribute& attribute) {
  if (const auto* whole = std::get_if<std::int64_t>(&attribute)) return static_cast<double>(*whole);
  if (const auto* real = std::get_if<double>(&attribute)) return *real;
  if (const auto* text = std::get_if<std::string>(&attribute)) return *text;
  return std::nullopt;
}

Attributes flag_attributes(const std::string& long_name, const std::map<std::int8_t, std::string>& meanings) {
  std::vector<std::int8_t> codes;
  std::string words;
  for (const auto& [code, word] : meanings) {
    codes.push_back(code);
    words += (words.empty() ? "" : " ") + word;
  }
  return {{"long_name", long_name}, {"flag_values", codes}, {"flag_meanings", words}};
}

}  // namespace spinodal::store
