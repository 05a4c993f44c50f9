# The benchmark's host sources. The tests also build them against the stand-in runtime.
set(BLOOMLINE_GPU_BENCH_SOURCES gpu_bench.cc number_cases.cc string_cases.cc sweep_cases.cc tables.cc)
list(TRANSFORM BLOOMLINE_GPU_BENCH_SOURCES PREPEND ${CMAKE_CURRENT_LIST_DIR}/)
