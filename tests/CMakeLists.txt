find_package(Boost 1.74 CONFIG REQUIRED COMPONENTS unit_test_framework)

add_library(test_main OBJECT main.cpp)
target_link_libraries(test_main PUBLIC Boost::unit_test_framework spinodal_model)
target_include_directories(test_main PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})

# One Boost.Test program for each component, from the sources in the folder of the same name.
foreach(component numerics model theory learn store exchange sweep cluster api)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${component}/*_test.cpp)
  if(sources)
    add_executable(${component}_test ${sources})
    target_link_libraries(${component}_test PRIVATE test_main spinodal_${component})
    # The numerical work is in the libraries; optimising the test macros would only slow the build.
    target_compile_options(${component}_test PRIVATE -O0)
    add_test(NAME ${component} COMMAND ${component}_test)
  endif()
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${component}/CMakeLists.txt)
    add_subdirectory(${component})
  endif()
endforeach()

# Trials are compared with the prediction.
target_link_libraries(learn_test PRIVATE spinodal_theory)
# Its plain engine does numerical work of its own. These options come after the target's.
set_source_files_properties(learn/control_test.cpp PROPERTIES COMPILE_OPTIONS -O1)
