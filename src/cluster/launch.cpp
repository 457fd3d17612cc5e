#include "cluster/launch.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdlib>
#include <cstring>
#include <optional>

namespace spinodal::cluster {
namespace {

struct Launcher {
  const char* rank;
  const char* size;
};

// The innermost launcher comes first: mpirun's ranks inherit the variables of the srun that started its daemons.
constexpr std::array kMpiLaunchers{
    Launcher{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},  // Open MPI
    Launcher{"PMI_RANK", "PMI_SIZE"},                          // MPICH, Intel MPI, Cray, srun --mpi=pmi2
    Launcher{"PMIX_RANK", ""},                                 // srun --mpi=pmix, jsrun
};

std::optional<int> number(const char* variable) {
  const char* text = std::getenv(variable);
  int value = 0;
  if (text == nullptr || std::from_chars(text, text + std::strlen(text), value).ec != std::errc{}) return std::nullopt;
  return value;
}

/// A batch script and the shell of `srun --pty` are one process, however many tasks their job has.
bool is_task_of_srun() {
  return number("SLURM_STEP_ID") && !number("SLURM_PTY_PORT") && !number(kMpiLaunchers.front().rank);
}

Launch described_by(const Launcher& launcher, bool with_mpi) {
  const int rank = number(launcher.rank).value_or(0);
  return {.rank = rank,
          .processes = std::max(rank + 1, number(launcher.size).value_or(1)),
          .with_mpi = with_mpi,
          .by_srun = is_task_of_srun()};
}

}  // namespace

Launch launch() {
  for (const Launcher& launcher : kMpiLaunchers) {
    if (number(launcher.rank) || number(launcher.size)) return described_by(launcher, true);
  }
  if (!is_task_of_srun()) return {};
  return described_by({"SLURM_PROCID", number("SLURM_STEP_NUM_TASKS") ? "SLURM_STEP_NUM_TASKS" : "SLURM_NTASKS"},
                      false);
}

}  // namespace spinodal::cluster
