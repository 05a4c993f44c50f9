find_package(CUDAToolkit REQUIRED)
include(sources.cmake)

add_library(bloomline_cuda STATIC ${BLOOMLINE_CUDA_SOURCES})
add_library(bloomline::cuda ALIAS bloomline_cuda)
target_include_directories(bloomline_cuda
  PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
# The static runtime looks for the driver only when it is called, so programs start without one.
target_link_libraries(bloomline_cuda PUBLIC bloomline PRIVATE CUDA::cudart_static)
set_target_properties(bloomline_cuda PROPERTIES EXPORT_NAME cuda CUDA_RUNTIME_LIBRARY Static)
# CUDA_STANDARD knows C++20 only from CMake 3.25.2 on.
target_compile_options(bloomline_cuda PUBLIC "$<$<COMPILE_LANGUAGE:CUDA>:-std=c++20>")
# With these, compute-sanitizer names source lines, and ptxas warns of a kernel that leaves registers.
set_source_files_properties(kernels.cu PROPERTIES
  COMPILE_OPTIONS "-lineinfo;-Xptxas=--warn-on-spills,--warn-on-local-memory-usage")
