#include "cli/command.hpp"

namespace spinodal::cli {

Command solve_command() {
  return {.name = "solve", .summary = "Not built yet", .run = [] { return kFailed; }};
}

}  // namespace spinodal::cli
