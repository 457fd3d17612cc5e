#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <string_view>

#include "spinodal/error.hpp"

namespace spinodal::cli {

/// The value of an option that counts from `lowest`. Throws InputError if it is below that.
inline std::int64_t count_from(std::string_view option, std::int64_t value, std::int64_t lowest) {
  if (value < lowest) throw InputError(fmt::format("{} {} must be at least {}", option, value, lowest));
  return value;
}

}  // namespace spinodal::cli
