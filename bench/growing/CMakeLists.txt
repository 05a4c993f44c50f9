add_executable(growing_bench growing_bench.cc)
target_link_libraries(growing_bench PRIVATE bloomline::bloomline)
