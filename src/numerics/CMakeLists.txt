set(BLA_VENDOR OpenBLAS)
find_package(BLAS REQUIRED)
find_path(CBLAS_INCLUDE_DIR cblas.h PATH_SUFFIXES openblas REQUIRED)

spinodal_component(numerics)
target_include_directories(spinodal_numerics SYSTEM PRIVATE ${CBLAS_INCLUDE_DIR})
target_link_libraries(spinodal_numerics PRIVATE BLAS::BLAS Boost::headers Eigen3::Eigen)
