#pragma once

#include <string>
#include <string_view>

#include "exchange/data_file.hpp"

namespace spinodal {

/// Why a file that starts with these bytes is not read, and the line of Python that makes a .npy file of it.
std::string conversion_advice(const DataSource& source, std::string_view start);

}  // namespace spinodal
