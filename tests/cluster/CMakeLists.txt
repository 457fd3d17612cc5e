set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI REQUIRED COMPONENTS CXX)

add_executable(toy_sweep toy_sweep.cpp)
target_link_libraries(toy_sweep PRIVATE spinodal_cluster MPI::MPI_CXX)
target_compile_options(toy_sweep PRIVATE -O0)

add_library(unjoined MODULE unjoined.cpp)
target_link_libraries(unjoined PRIVATE MPI::MPI_CXX)

add_executable(mpi_alone mpi_alone.cpp)
target_link_libraries(mpi_alone PRIVATE MPI::MPI_CXX)
