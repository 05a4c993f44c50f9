bloomline_find_package(CLI11 CLI11 libcli11-dev cli11 cli11)
bloomline_find_package(fmt fmt libfmt-dev fmt fmt)

add_executable(cpu_bench
  ceilings.cc headline_cases.cc key_type_cases.cc main.cc result_form_cases.cc skew_cases.cc
  sweep_cases.cc whole_filter_cases.cc)
target_link_libraries(cpu_bench PRIVATE
  bloomline_measure CLI11::CLI11 fmt::fmt)
set_source_files_properties(main.cc PROPERTIES COMPILE_OPTIONS -O1)  # Nothing in it is timed.

set(BLOOMLINE_PEERS "" CACHE PATH "A conda environment with Boost and Arrow, to benchmark against")
if(BLOOMLINE_PEERS)
  add_library(cpu_bench_peers OBJECT arrow_peers.cc boost_peer.cc inline_subject.cc)
  target_include_directories(cpu_bench_peers SYSTEM PRIVATE ${BLOOMLINE_PEERS}/include)
  target_compile_options(cpu_bench_peers PRIVATE -O3 -march=native)
  target_link_libraries(cpu_bench_peers PRIVATE bloomline)
  # Arrow needs the environment's C++ library, which is newer than the system's.
  foreach(library arrow arrow_acero parquet stdc++)
    target_link_libraries(cpu_bench PRIVATE
      ${BLOOMLINE_PEERS}/lib/lib${library}${CMAKE_SHARED_LIBRARY_SUFFIX})
  endforeach()
  target_link_libraries(cpu_bench PRIVATE cpu_bench_peers)
  target_compile_definitions(cpu_bench PRIVATE BLOOMLINE_HAS_PEERS)
endif()
