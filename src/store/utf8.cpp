#include "store/utf8.hpp"

#include <boost/locale/utf.hpp>

namespace spinodal::store {

std::string valid_utf8(std::string_view text) {
  namespace utf = boost::locale::utf;
  std::string out;
  for (auto first = text.begin(); first != text.end();) {
    auto last = first;
    const utf::code_point code = utf::utf_traits<char>::decode(last, text.end());
    if (code == 0 || code == utf::illegal || code == utf::incomplete) {
      out += "\uFFFD";
      ++first;
    } else {
      out.append(first, last);
      first = last;
    }
  }
  return out;
}

}  // namespace spinodal::store
