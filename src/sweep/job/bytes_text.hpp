#pragma once

#include <fmt/format.h>

#include <array>
#include <string>

namespace spinodal::sweep {

/// As in "1.5 GiB".
inline std::string bytes_text(double bytes) {
  constexpr std::array kUnits{"bytes", "KiB", "MiB", "GiB", "TiB", "PiB"};
  std::size_t unit = 0;
  for (; bytes >= 1000 && unit + 1 < kUnits.size(); ++unit) bytes /= 1024;
  return fmt::format("{:.3g} {}", bytes, kUnits[unit]);
}

}  // namespace spinodal::sweep
