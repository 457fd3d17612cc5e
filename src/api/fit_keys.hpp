#pragma once

#include <string_view>

#include "learn/method.hpp"

namespace spinodal {

/// The key of that name among the method's settings and those of the model that a fit can take. Throws InputError.
Key fit_key(const Method& method, std::string_view name);

}  // namespace spinodal
