set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI REQUIRED COMPONENTS CXX)
find_package(Boost 1.74 CONFIG REQUIRED COMPONENTS mpi)

spinodal_component(cluster)
target_link_libraries(spinodal_cluster PRIVATE Boost::mpi MPI::MPI_CXX)
