#pragma once

#include <string>
#include <string_view>

namespace spinodal::store {

/// `text` with U+FFFD for each NUL and each byte that is not part of a UTF-8 character. One such byte, say in the
/// output of a crashed program, would stop Python from opening the whole group.
std::string valid_utf8(std::string_view text);

}  // namespace spinodal::store
