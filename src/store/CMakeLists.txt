find_package(HDF5 1.10.7 REQUIRED COMPONENTS C HL)
if(HDF5_VERSION VERSION_GREATER_EQUAL 1.11 AND HDF5_VERSION VERSION_LESS 1.12.1)
  message(FATAL_ERROR "HDF5 ${HDF5_VERSION} lacks H5Pset_file_locking; use 1.12.1 or later, or 1.10.7 or a later 1.10")
endif()

spinodal_component(store)
target_link_libraries(spinodal_store PRIVATE spinodal_numerics hdf5::hdf5 hdf5::hdf5_hl Boost::headers)
