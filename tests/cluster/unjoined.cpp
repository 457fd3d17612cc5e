// For LD_PRELOAD: an MPI library that cannot speak to its launcher, so that each process is a world of its own.
#include <mpi.h>

extern "C" int MPI_Comm_size(MPI_Comm /*ranks*/, int* size) { return PMPI_Comm_size(MPI_COMM_SELF, size); }
extern "C" int MPI_Comm_rank(MPI_Comm /*ranks*/, int* rank) { return PMPI_Comm_rank(MPI_COMM_SELF, rank); }
