// Starts MPI, as a learner does that imports mpi4py, and succeeds if it is the only rank.
#include <mpi.h>

int main() {
  int size = 0;
  MPI_Init(nullptr, nullptr);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  MPI_Finalize();
  return size == 1 ? 0 : 1;
}
