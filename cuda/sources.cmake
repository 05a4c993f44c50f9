# The backend's sources. The tests also compile them for the host, where nvcc may be missing.
set(BLOOMLINE_CUDA_SOURCES
  algorithms.cu arguments.cc deferred_ledger.cc device_filter.cc host_pipeline.cc kernels.cu
  memory.cc runtime.cc strategies.cc)
list(TRANSFORM BLOOMLINE_CUDA_SOURCES PREPEND ${CMAKE_CURRENT_LIST_DIR}/)
