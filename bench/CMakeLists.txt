add_subdirectory(cpu)
if(TARGET bloomline::cuda)
  add_subdirectory(gpu)
endif()
