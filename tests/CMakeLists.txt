bloomline_find_package(GTest GoogleTest "libgtest-dev libgmock-dev" "gtest gmock" googletest)
include(GoogleTest)

# bloomline_test(<name> LABEL <label> SOURCES <file>... [LIBRARIES <target>...])
function(bloomline_test name)
  cmake_parse_arguments(ARG "" LABEL "SOURCES;LIBRARIES" ${ARGN})
  add_executable(${name} ${ARG_SOURCES})
  target_link_libraries(${name} PRIVATE bloomline GTest::gmock GTest::gtest_main ${ARG_LIBRARIES})
  target_compile_definitions(${name} PRIVATE BLOOMLINE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  # Tests spend their time in the library; at -O1 they compile in half the time.
  target_compile_options(${name} PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:-O1>")
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES
    PROPERTIES LABELS ${ARG_LABEL})
endfunction()

add_subdirectory(engine)
add_subdirectory(reference)
add_subdirectory(cuda)
if(BLOOMLINE_PROGRAM)
  add_subdirectory(cli)
endif()
if(BLOOMLINE_EXAMPLES)
  add_subdirectory(examples)
endif()
