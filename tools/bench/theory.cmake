add_executable(bench_theory EXCLUDE_FROM_ALL ${CMAKE_CURRENT_LIST_DIR}/theory.cpp)
target_link_libraries(bench_theory PRIVATE spinodal_theory spinodal_exchange)
target_compile_definitions(bench_theory PRIVATE "SPINODAL_PROGRAM=\"$<TARGET_FILE:spinodal_cli>\"")
add_dependencies(bench_theory spinodal_cli)
