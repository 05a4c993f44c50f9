bloomline_test(engine_test LABEL engine SOURCES
  arrow_test.cc batch_test.cc error_rate_test.cc filter_test.cc format_test.cc inline_test.cc
  key_kind_test.cc key_type_test.cc
  overfill_test.cc sizing_test.cc strategy_test.cc)
# Once more, since the inline calls have another form in code that is compiled for AVX-512.
bloomline_test(inline_test LABEL engine SOURCES inline_test.cc)
if(NOT CMAKE_CROSSCOMPILING)
  target_compile_options(inline_test PRIVATE -march=native)
endif()
bloomline_test(scale_test LABEL slow SOURCES scale_test.cc)

if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  bloomline_test(fault_test LABEL engine SOURCES fault_test.cc)
  target_link_options(fault_test PRIVATE
    LINKER:--wrap=open,--wrap=read,--wrap=write,--wrap=pread,--wrap=pwrite
    LINKER:--wrap=fsync,--wrap=linkat,--wrap=rename,--wrap=fsetxattr)
endif()

# Without libFuzzer it is only compiled, which keeps it from rotting.
add_library(fuzz_format_object OBJECT fuzz_format.cc)
target_link_libraries(fuzz_format_object PUBLIC bloomline)
if(BLOOMLINE_FUZZ)
  target_compile_options(bloomline PRIVATE -fsanitize=fuzzer-no-link)
  # The parsers are what is fuzzed, and instrumenting every SIMD target takes minutes.
  set_source_files_properties(${PROJECT_SOURCE_DIR}/cpu/kernels.cc TARGET_DIRECTORY bloomline
    PROPERTIES COMPILE_OPTIONS "-DHWY_COMPILE_ONLY_SCALAR;-fno-sanitize=all")
  add_executable(fuzz_format)
  target_link_libraries(fuzz_format PRIVATE fuzz_format_object)
  target_link_options(fuzz_format PRIVATE -fsanitize=fuzzer)
endif()
bloomline_test(system_test LABEL engine SOURCES system_test.cc)
bloomline_test(growing_test LABEL engine SOURCES growing_test.cc)
bloomline_test(growing_scale_test LABEL slow SOURCES growing_scale_test.cc)
bloomline_test(builder_test LABEL engine SOURCES builder_test.cc)
