#include "cli/command.hpp"

namespace spinodal::cli {

Command score_command() {
  return {.name = "score", .summary = "Not built yet", .run = [] { return kFailed; }};
}

}  // namespace spinodal::cli
