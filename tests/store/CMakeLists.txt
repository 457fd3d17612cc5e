add_library(mock_locks MODULE mock_locks.cpp)
