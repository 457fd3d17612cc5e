#include "store/attribute.hpp"

namespace spinodal::store {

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
