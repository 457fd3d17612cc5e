add_executable(bench_amp EXCLUDE_FROM_ALL ${CMAKE_CURRENT_LIST_DIR}/amp.cpp)
target_link_libraries(bench_amp PRIVATE spinodal_learn)
