#include "cli/command.hpp"

namespace spinodal::cli {

Command generate_command() {
  return {.name = "generate", .summary = "Not built yet", .run = [] { return kFailed; }};
}

}  // namespace spinodal::cli
