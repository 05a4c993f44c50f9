if(TARGET bloomline::cuda)
  add_subdirectory(gpu)
endif()
