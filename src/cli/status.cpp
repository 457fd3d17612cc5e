#include "cli/command.hpp"

namespace spinodal::cli {

Command status_command() {
  return {.name = "status", .summary = "Not built yet", .run = [] { return kFailed; }};
}

}  // namespace spinodal::cli
