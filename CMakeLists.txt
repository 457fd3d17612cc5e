cmake_minimum_required(VERSION 3.22)
project(spinodal VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "Phase diagrams of planted matrix factorization")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -fno-math-errno -fno-semantic-interposition)

option(BUILD_TESTING "Build the tests" ON)

find_package(Threads REQUIRED)
find_package(Boost 1.74 CONFIG REQUIRED)
find_package(fmt REQUIRED)
# Eigen 5 refuses a request for 3.4, and Eigen 3.4 a range that reaches 5.
find_package(Eigen3 REQUIRED NO_MODULE)
if(Eigen3_VERSION VERSION_LESS 3.4)
  message(FATAL_ERROR "Eigen ${Eigen3_VERSION} is too old; spinodal needs 3.4 or later")
endif()

# The library spinodal_NAME, from every source under the current folder.
function(spinodal_component name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  add_library(spinodal_${name} STATIC ${sources})
  target_include_directories(spinodal_${name} PUBLIC ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/include)
  target_link_libraries(spinodal_${name} PUBLIC fmt::fmt Threads::Threads)
endfunction()

foreach(component numerics model theory learn store exchange sweep cluster api cli)
  add_subdirectory(src/${component})
endforeach()

file(GLOB benchmarks CONFIGURE_DEPENDS tools/bench/*.cmake)
foreach(benchmark ${benchmarks})
  include(${benchmark})
endforeach()

add_subdirectory(tools/packaging)

if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
endif()
