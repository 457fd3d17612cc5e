#pragma once

#include <string>

namespace spinodal::cli {

std::string version();

/// The git commit that the program was built from; empty outside a checkout.
std::string commit();

}  // namespace spinodal::cli
