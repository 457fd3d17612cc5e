#pragma once

namespace spinodal::cluster {

/// How this process was started, going by what the launcher put in the environment.
struct Launch {
  int rank = 0;
  int processes = 1;      ///< at least; not every launcher tells
  bool with_mpi = false;  ///< whether there may be other ranks, which the launcher connects
  bool by_srun = false;
};

/// Does not start MPI.
Launch launch();

inline bool is_first_process() { return launch().rank == 0; }

}  // namespace spinodal::cluster
