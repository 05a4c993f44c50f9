# Enables the CUDA language, for the cards that CMAKE_CUDA_ARCHITECTURES or CUDAARCHS names. Without
# either there is code for each generation from the T4 on, and PTX for cards after the last.
if(DEFINED CMAKE_CUDA_ARCHITECTURES)
  enable_language(CUDA)
elseif(NOT "$ENV{CUDAARCHS}" STREQUAL "")
  set(CMAKE_CUDA_ARCHITECTURES "$ENV{CUDAARCHS}")
  enable_language(CUDA)
else()
  set(CMAKE_CUDA_ARCHITECTURES 75-real 80-real 90)
  enable_language(CUDA)
  if(CMAKE_CUDA_COMPILER_VERSION VERSION_GREATER_EQUAL 12.8)  # The first that knows sm_100.
    set(CMAKE_CUDA_ARCHITECTURES 75-real 80-real 90-real 100)
  endif()
endif()
