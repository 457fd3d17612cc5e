find_package(MPI REQUIRED COMPONENTS CXX)

add_executable(toy_sweep toy_sweep.cpp)
target_link_libraries(toy_sweep PRIVATE spinodal_cluster MPI::MPI_CXX)
target_compile_options(toy_sweep PRIVATE -O0)
