include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(SPINODAL_PYTHON /usr/bin/python3 CACHE STRING "The interpreter of the installed spinodal-plot and spinodal-export")
set(python_dir lib/python3/dist-packages)
set(data_dir ${CMAKE_INSTALL_DATADIR}/spinodal)
set(cmake_dir ${CMAKE_INSTALL_LIBDIR}/cmake/spinodal)

# The library behind include/spinodal. It is shared, so that its users need none of our dependencies to link.
add_library(spinodal SHARED)
add_library(spinodal::spinodal ALIAS spinodal)
foreach(component numerics model theory learn api)
  target_sources(spinodal PRIVATE $<TARGET_OBJECTS:spinodal_${component}>)
endforeach()
target_link_libraries(spinodal PRIVATE spinodal_api)
target_link_options(spinodal PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_compile_features(spinodal PUBLIC cxx_std_20)
target_include_directories(spinodal INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
set_target_properties(spinodal PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}
                      LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
# Whoever has built the program can install.
add_dependencies(spinodal_cli spinodal)
# Libraries from a cluster's modules are then found without loading those.
set_target_properties(spinodal spinodal_cli PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)

install(TARGETS spinodal_cli)
install(TARGETS spinodal EXPORT spinodal INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(EXPORT spinodal NAMESPACE spinodal:: FILE spinodal-config.cmake DESTINATION ${cmake_dir})
write_basic_package_version_file(spinodal-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/spinodal-config-version.cmake DESTINATION ${cmake_dir})
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/ TYPE INCLUDE)

install(DIRECTORY ${PROJECT_SOURCE_DIR}/jobs DESTINATION ${data_dir} PATTERN *.h5* EXCLUDE)
install(PROGRAMS ../sklearn_learner.py DESTINATION ${data_dir}/tools)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs TYPE DOC)
install(FILES ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/CITATION.cff TYPE DOC)
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE TYPE DOC RENAME copyright)

install(DIRECTORY ../spinodal DESTINATION ${python_dir} PATTERN __pycache__ EXCLUDE)
file(RELATIVE_PATH python_dir_from_bin ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_PREFIX}/${python_dir})
function(install_launcher name module)
  configure_file(launcher.py.in ${name} @ONLY)
  install(PROGRAMS ${CMAKE_CURRENT_BINARY_DIR}/${name} TYPE BIN)
endfunction()
install_launcher(spinodal-plot spinodal.plot.command)
install_launcher(spinodal-export spinodal.export)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The spinodal authors")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "State evolution and trials of approximate message passing over a grid of\nparameters, on any number of MPI ranks.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
string(JOIN ", " CPACK_DEBIAN_PACKAGE_DEPENDS openmpi-bin "python3 (>= 3.10)" python3-h5netcdf python3-h5py
       python3-cloudpickle python3-matplotlib python3-numpy python3-scipy python3-xarray)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS python3-sklearn)
include(CPack)
