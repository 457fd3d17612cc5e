#pragma once

namespace spinodal::cluster {

/// Whether this is rank 0, or alone, going by what the launcher put in the environment. Does not start MPI.
bool is_first_process();

}  // namespace spinodal::cluster
