find_package(CUDAToolkit REQUIRED)
include(sources.cmake)
add_executable(gpu_bench ${BLOOMLINE_GPU_BENCH_SOURCES} ceilings.cu view_kernels.cu)
target_link_libraries(gpu_bench PRIVATE bloomline::cuda bloomline_measure CUDA::cudart_static)

find_path(CUCO_INCLUDE_DIR cuco/bloom_filter.cuh DOC "cuCollections, the GPU benchmark's peer")
if(CUCO_INCLUDE_DIR)
  target_sources(gpu_bench PRIVATE cuco_peers.cu)
  target_include_directories(gpu_bench SYSTEM PRIVATE ${CUCO_INCLUDE_DIR})
  set_source_files_properties(cuco_peers.cu PROPERTIES
    COMPILE_OPTIONS "--expt-extended-lambda;--expt-relaxed-constexpr")
else()
  target_sources(gpu_bench PRIVATE no_peers.cc)
endif()
