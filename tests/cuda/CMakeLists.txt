# One set of tests, linked twice: to the real backend (label gpu), and to the backend's own sources
# compiled for the host against stand_in/ (label cuda-host), which needs neither a card nor nvcc.
add_library(cuda_tests OBJECT EXCLUDE_FROM_ALL
  device_filter_test.cc error_test.cc host_keys_test.cc kernel_test.cc support.cc)
target_include_directories(cuda_tests PUBLIC ${PROJECT_SOURCE_DIR}/cuda/include)
target_link_libraries(cuda_tests PUBLIC bloomline GTest::gmock)
target_compile_options(cuda_tests PRIVATE -O0)

if(TARGET bloomline::cuda)
  find_package(CUDAToolkit REQUIRED)
  bloomline_test(gpu_test LABEL gpu SOURCES card_test.cc support_runtime.cc thrust_test.cu
    LIBRARIES cuda_tests bloomline::cuda CUDA::cudart_static)
else()
  add_test(NAME gpu_test COMMAND ${CMAKE_COMMAND} -E echo "Skipped: this build has no CUDA backend")
  set_tests_properties(gpu_test PROPERTIES LABELS gpu SKIP_REGULAR_EXPRESSION Skipped)
endif()

set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
include(CheckCXXSourceCompiles)
set(CMAKE_REQUIRED_LINK_OPTIONS ${sanitizers})
check_cxx_source_compiles("#include <sanitizer/asan_interface.h>\nint main() {}" BLOOMLINE_HAS_ASAN)
if(NOT BLOOMLINE_HAS_ASAN)
  add_test(NAME cuda_host_test COMMAND ${CMAKE_COMMAND} -E echo "Skipped: no AddressSanitizer")
  set_tests_properties(cuda_host_test PROPERTIES LABELS cuda-host SKIP_REGULAR_EXPRESSION Skipped)
  return()
endif()

# The .cu files come in through stand_in/device_code.cc.
include(${PROJECT_SOURCE_DIR}/cuda/sources.cmake)
list(FILTER BLOOMLINE_CUDA_SOURCES EXCLUDE REGEX "\\.cu$")
bloomline_test(cuda_host_test LABEL cuda-host LIBRARIES cuda_tests SOURCES
  ${BLOOMLINE_CUDA_SOURCES} stand_in/device_code.cc stand_in/runtime.cc stand_in/warp.cc
  stand_in_test.cc support_runtime.cc)
target_include_directories(cuda_host_test BEFORE PRIVATE stand_in)
target_compile_options(cuda_host_test PRIVATE
  ${sanitizers} -g1 -fno-strict-aliasing -Wno-unknown-pragmas)
target_link_options(cuda_host_test PRIVATE ${sanitizers})
set_source_files_properties(stand_in/warp.cc PROPERTIES COMPILE_OPTIONS -fno-sanitize=all)
set_source_files_properties(stand_in_test.cc PROPERTIES COMPILE_OPTIONS "-O0;-fno-sanitize=undefined")
