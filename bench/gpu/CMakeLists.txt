find_package(CUDAToolkit REQUIRED)
add_executable(gpu_bench ceilings.cu gpu_bench.cc)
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
