find_package(HDF5 1.10.7 REQUIRED COMPONENTS C HL)

spinodal_component(store)
target_link_libraries(spinodal_store PRIVATE spinodal_numerics hdf5::hdf5 hdf5::hdf5_hl Boost::headers)
