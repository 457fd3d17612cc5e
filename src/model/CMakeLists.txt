set(BLA_VENDOR OpenBLAS)
find_package(BLAS REQUIRED)
find_path(CBLAS_INCLUDE_DIR cblas.h PATH_SUFFIXES openblas REQUIRED)
find_path(RANDOM123_INCLUDE_DIR Random123/philox.h REQUIRED)

spinodal_component(model)
target_include_directories(spinodal_model SYSTEM PRIVATE ${CBLAS_INCLUDE_DIR} ${RANDOM123_INCLUDE_DIR})
target_link_libraries(spinodal_model PRIVATE BLAS::BLAS Boost::headers)
