#include "cli/command.hpp"

namespace spinodal::cli {

Command run_command() {
  return {.name = "run", .summary = "Not built yet", .run = [] { return kFailed; }};
}

}  // namespace spinodal::cli
