bloomline_test(exact_set_test LABEL engine SOURCES
  key_table_test.cc model_test.cc set_file_test.cc set_test.cc)
bloomline_test(exact_sieve_test LABEL engine SOURCES sieve_test.cc)

if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  bloomline_test(exact_failure_test LABEL engine SOURCES failure_test.cc)
  target_link_options(exact_failure_test PRIVATE
    LINKER:--wrap=aligned_alloc,--wrap=_Znwm,--wrap=_Znam)
endif()

# Without libFuzzer it is only compiled, which keeps it from rotting.
add_library(fuzz_set_object OBJECT fuzz_set.cc)
target_link_libraries(fuzz_set_object PUBLIC bloomline)
if(BLOOMLINE_FUZZ)
  set_source_files_properties(${PROJECT_SOURCE_DIR}/exact/probes.cc TARGET_DIRECTORY bloomline
    PROPERTIES COMPILE_OPTIONS -DHWY_COMPILE_ONLY_SCALAR)
  add_executable(fuzz_set)
  target_link_libraries(fuzz_set PRIVATE fuzz_set_object)
  target_link_options(fuzz_set PRIVATE -fsanitize=fuzzer)
endif()
