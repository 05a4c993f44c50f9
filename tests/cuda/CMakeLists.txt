# One set of tests, linked twice: to the real backend (label gpu), and to the backend's own sources
# compiled for the host against stand_in/ (label cuda-host), which needs neither a card nor nvcc.
add_library(cuda_tests OBJECT EXCLUDE_FROM_ALL
  device_filter_test.cc error_test.cc host_keys_test.cc kernel_test.cc key_type_test.cc support.cc)
target_include_directories(cuda_tests PUBLIC ${PROJECT_SOURCE_DIR}/cuda/include)
target_link_libraries(cuda_tests PUBLIC bloomline GTest::gmock)
target_compile_options(cuda_tests PRIVATE -O0)

if(TARGET bloomline::cuda)
  find_package(CUDAToolkit REQUIRED)
  add_executable(gpu_test card_test.cc support_runtime.cc thrust_test.cu)
  target_link_libraries(gpu_test
    PRIVATE cuda_tests bloomline::cuda CUDA::cudart_static GTest::gtest_main)
  target_compile_options(gpu_test PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:-O1>")
  # CTest knows a test by its name, so these need other names than their twins on the host.
  gtest_discover_tests(gpu_test TEST_PREFIX gpu. DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
    PROPERTIES LABELS gpu)
else()
  add_test(NAME gpu_test COMMAND ${CMAKE_COMMAND} -E echo "Skipped: this build has no CUDA backend")
  set_tests_properties(gpu_test PROPERTIES LABELS gpu SKIP_REGULAR_EXPRESSION Skipped)
endif()

set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
include(CheckCXXSourceCompiles)
set(CMAKE_REQUIRED_FLAGS -fsanitize=address)  # Fails in a build with ThreadSanitizer.
set(CMAKE_REQUIRED_LINK_OPTIONS ${sanitizers})
check_cxx_source_compiles("#include <sanitizer/asan_interface.h>\nint main() {}" BLOOMLINE_HAS_ASAN)
if(NOT BLOOMLINE_HAS_ASAN)
  add_test(NAME cuda_host_test COMMAND ${CMAKE_COMMAND} -E echo "Skipped: no AddressSanitizer")
  set_tests_properties(cuda_host_test PROPERTIES LABELS cuda-host SKIP_REGULAR_EXPRESSION Skipped)
  return()
endif()

# bloomline::cuda, but on the host. The .cu files come in through stand_in/device_code.cc.
include(${PROJECT_SOURCE_DIR}/cuda/sources.cmake)
list(FILTER BLOOMLINE_CUDA_SOURCES EXCLUDE REGEX "\\.cu$")
add_library(cuda_stand_in STATIC
  ${BLOOMLINE_CUDA_SOURCES} stand_in/device_code.cc stand_in/runtime.cc stand_in/warp.cc)
target_include_directories(cuda_stand_in BEFORE PUBLIC stand_in ${PROJECT_SOURCE_DIR}/cuda/include)
target_link_libraries(cuda_stand_in PUBLIC bloomline)
target_compile_options(cuda_stand_in
  PUBLIC -fno-strict-aliasing -Wno-unknown-pragmas PRIVATE ${sanitizers} -O1 -g1)
target_link_options(cuda_stand_in PUBLIC ${sanitizers})
set_source_files_properties(stand_in/warp.cc PROPERTIES COMPILE_OPTIONS -fno-sanitize=all)

bloomline_test(cuda_host_test LABEL cuda-host SOURCES stand_in_test.cc support_runtime.cc
  LIBRARIES cuda_tests cuda_stand_in)
set_source_files_properties(stand_in_test.cc PROPERTIES COMPILE_OPTIONS "-O0;-fsanitize=address")

# The benchmark checks its own results, and time on a card is too scarce to spend on its faults.
# test_gpu_bench.py runs it.
if(TARGET bloomline_measure)
  include(${PROJECT_SOURCE_DIR}/bench/gpu/sources.cmake)
  add_executable(gpu_bench_on_host ${BLOOMLINE_GPU_BENCH_SOURCES}
    stand_in/bench_device_code.cc stand_in/peers.cc)
  set_target_properties(gpu_bench_on_host PROPERTIES UNITY_BUILD ON)  # A third of the time.
  target_link_libraries(gpu_bench_on_host PRIVATE cuda_stand_in bloomline_measure)
  target_compile_options(gpu_bench_on_host PRIVATE -O0 -fsanitize=address)

  bloomline_test(backends_on_host_test LABEL cuda-host
    SOURCES backends_test.cc ${PROJECT_SOURCE_DIR}/measure/backends.cc
    LIBRARIES cuda_stand_in bloomline_measure)
  target_compile_definitions(backends_on_host_test PRIVATE BLOOMLINE_WITH_CUDA FMT_HEADER_ONLY)
  target_compile_options(backends_on_host_test PRIVATE -O0)
endif()

# The program and the Python extension, linked again. The stand-in's objects define all that the real
# backend does, so the linker takes nothing from that. test_on_stand_in.py runs their GPU tests.
function(link_with_stand_in name original)
  target_sources(${name} PRIVATE $<TARGET_OBJECTS:${original}> $<TARGET_OBJECTS:cuda_stand_in>)
  get_target_property(libraries ${original} LINK_LIBRARIES)
  foreach(library IN LISTS libraries)
    if(TARGET ${library})  # Those that only the original's folder sees have nothing but headers.
      target_link_libraries(${name} PRIVATE ${library})
    endif()
  endforeach()
  target_link_options(${name} PRIVATE ${sanitizers})
endfunction()

if(TARGET bloomline::cuda AND TARGET bloomline_program)
  bloomline_find_package(fmt fmt libfmt-dev fmt fmt)
  add_executable(program_on_stand_in EXCLUDE_FROM_ALL)
  link_with_stand_in(program_on_stand_in bloomline_program)
endif()
if(TARGET bloomline::cuda AND TARGET bloomline_python)
  add_library(python_on_stand_in MODULE EXCLUDE_FROM_ALL)
  link_with_stand_in(python_on_stand_in bloomline_python)
endif()
