# find_package(bloomline) gives bloomline::bloomline. It also gives bloomline::cuda if that was built
# and the CUDA Toolkit is found; ask for COMPONENTS cuda to insist on it.
include(CMakeFindDependencyMacro)
find_dependency(Threads)
find_dependency(hwy)
include(${CMAKE_CURRENT_LIST_DIR}/bloomline-targets.cmake)

if(EXISTS ${CMAKE_CURRENT_LIST_DIR}/bloomline_cuda-targets.cmake)
  find_package(CUDAToolkit QUIET)
  if(CUDAToolkit_FOUND)
    include(${CMAKE_CURRENT_LIST_DIR}/bloomline_cuda-targets.cmake)
  endif()
endif()

foreach(component ${bloomline_FIND_COMPONENTS})
  if(TARGET bloomline::${component})
    set(bloomline_${component}_FOUND TRUE)
  elseif(bloomline_FIND_REQUIRED_${component})
    set(bloomline_FOUND FALSE)
    set(bloomline_NOT_FOUND_MESSAGE
      "There is no bloomline::${component} here. bloomline::cuda needs the CUDA Toolkit, both now \
and when Bloomline was built.")
  endif()
endforeach()
