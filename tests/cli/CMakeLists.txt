bloomline_test(cli_test LABEL cli SOURCES exact_test.cc reader_test.cc units_test.cc
  LIBRARIES bloomline_jobs)

if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  add_library(failing_call MODULE failing_call.cc)  # For test_cli_failing_calls.py.
endif()

# Without libFuzzer it is only compiled, which keeps it from rotting.
add_library(fuzz_records_object OBJECT fuzz_records.cc)
target_link_libraries(fuzz_records_object PUBLIC bloomline_records)

# Run as: fuzz_records <an empty folder for what it finds> tests/cli/fuzz_seeds
if(BLOOMLINE_FUZZ AND CMAKE_CXX_COMPILER_ID MATCHES Clang)
  target_compile_options(bloomline_records PRIVATE -fsanitize=fuzzer-no-link)
  target_link_options(bloomline_records INTERFACE -fsanitize=fuzzer-no-link)
  target_compile_options(fuzz_records_object PRIVATE -fsanitize=fuzzer-no-link)
  add_executable(fuzz_records)
  target_link_options(fuzz_records PRIVATE -fsanitize=fuzzer)
  target_link_libraries(fuzz_records PRIVATE fuzz_records_object)
endif()
