#include "cli/version.hpp"

namespace spinodal::cli {

std::string version() { return SPINODAL_VERSION; }

std::string commit() { return SPINODAL_COMMIT; }

}  // namespace spinodal::cli
