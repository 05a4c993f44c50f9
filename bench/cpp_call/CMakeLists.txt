add_library(cpp_call MODULE cpp_call.cc)
target_link_libraries(cpp_call PRIVATE bloomline::bloomline)
