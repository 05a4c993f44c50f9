bloomline_find_package(CLI11 CLI11 libcli11-dev cli11 cli11)

add_executable(exact_bench cases.cc main.cc)
target_link_libraries(exact_bench PRIVATE bloomline_measure CLI11::CLI11)
set_source_files_properties(main.cc PROPERTIES COMPILE_OPTIONS -O1)  # Nothing in it is timed.

if(BLOOMLINE_PEERS)
  target_sources(exact_bench PRIVATE boost_peer.cc)
  set_source_files_properties(boost_peer.cc PROPERTIES
    COMPILE_OPTIONS "-O3;-march=native;-isystem;${BLOOMLINE_PEERS}/include")
  target_compile_definitions(exact_bench PRIVATE BLOOMLINE_HAS_PEERS)
endif()
