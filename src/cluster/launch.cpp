#include "cluster/launch.hpp"

#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <fstream>
#include <optional>
#include <string>

namespace spinodal::cluster {
namespace {

std::string text(const char* variable) {
  const char* value = std::getenv(variable);
  return value == nullptr ? "" : value;
}

std::optional<int> number(const char* variable) {
  const std::string digits = text(variable);
  int value = 0;
  if (std::from_chars(digits.data(), digits.data() + digits.size(), value).ec != std::errc{}) return std::nullopt;
  return value;
}

/// What is typed in the shell of `srun --pty` has all the variables of a task. But the task itself leads the terminal's
/// session, and those of a further srun have no terminal.
bool is_typed_in_slurm_shell() {
  return number("SLURM_PTY_PORT") && ::getsid(0) != ::getpid() && std::ifstream("/dev/tty");
}

/// A step that is started from within another inherits the variables of that one's pmi2 plugin.
bool pmi_is_of_outer_step() {
  const std::string job = text("SLURM_JOB_ID") + ".";
  return text("PMI_JOBID").starts_with(job) && text("PMI_JOBID") != job + text("SLURM_STEP_ID");
}

Launch described_by(const char* rank_variable, std::optional<int> size, bool connects, bool by_srun) {
  const int rank = number(rank_variable).value_or(0);
  return {.rank = rank,
          .processes = std::max(rank + 1, size.value_or(1)),
          .with_mpi = connects && size != 1,
          .by_srun = by_srun};
}

}  // namespace

// The innermost launcher comes first: mpirun's ranks inherit the variables of the srun that started its daemons.
Launch launch() {
  if (const auto size = number("OMPI_COMM_WORLD_SIZE")) return described_by("OMPI_COMM_WORLD_RANK", size, true, false);
  if (is_typed_in_slurm_shell()) return {};
  const bool by_srun = number("SLURM_STEP_ID").has_value();  // a batch script has none
  if (number("PMI_RANK") && !pmi_is_of_outer_step()) {       // MPICH, Intel MPI, Cray, srun --mpi=pmi2
    return described_by("PMI_RANK", number("PMI_SIZE"), true, by_srun);
  }
  const char* tasks = number("SLURM_STEP_NUM_TASKS") ? "SLURM_STEP_NUM_TASKS" : "SLURM_NTASKS";
  const std::optional<int> size = by_srun ? number(tasks) : std::nullopt;
  if (number("PMIX_RANK")) return described_by("PMIX_RANK", size, true, by_srun);  // srun --mpi=pmix, jsrun
  return by_srun ? described_by("SLURM_PROCID", size, false, true) : Launch{};
}

}  // namespace spinodal::cluster
