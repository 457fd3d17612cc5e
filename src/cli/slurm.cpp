#include "cli/command.hpp"

namespace spinodal::cli {

Command slurm_command() {
  return {.name = "slurm", .summary = "Not built yet", .run = [] { return kFailed; }};
}

}  // namespace spinodal::cli
