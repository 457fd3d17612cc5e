#include "cli/command.hpp"

namespace spinodal::cli {

Command plan_command() {
  return {.name = "plan", .summary = "Not built yet", .run = [] { return kFailed; }};
}

}  // namespace spinodal::cli
