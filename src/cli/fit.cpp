#include "cli/command.hpp"

namespace spinodal::cli {

Command fit_command() {
  return {.name = "fit", .summary = "Not built yet", .run = [] { return kFailed; }};
}

}  // namespace spinodal::cli
