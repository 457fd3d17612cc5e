set(BLA_VENDOR OpenBLAS)
find_package(BLAS REQUIRED)
find_package(Eigen3 3.4 REQUIRED NO_MODULE)
find_path(CBLAS_INCLUDE_DIR cblas.h PATH_SUFFIXES openblas REQUIRED)
find_path(RANDOM123_INCLUDE_DIR Random123/philox.h REQUIRED)

spinodal_component(numerics)
target_include_directories(spinodal_numerics SYSTEM PRIVATE ${CBLAS_INCLUDE_DIR} ${RANDOM123_INCLUDE_DIR})
target_link_libraries(spinodal_numerics PRIVATE BLAS::BLAS Boost::headers Eigen3::Eigen)
