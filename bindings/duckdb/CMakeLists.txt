set(DUCKDB_INCLUDE_DIR ${PROJECT_SOURCE_DIR}/build-duckdb/include CACHE PATH
  "The folder with duckdb.h and duckdb_extension.h, of DuckDB 1.5.6 or later")
if(NOT EXISTS ${DUCKDB_INCLUDE_DIR}/duckdb_extension.h)
  message(STATUS "The DuckDB extension is left out: its headers are not in ${DUCKDB_INCLUDE_DIR}")
  return()
endif()

add_library(bloomline_duckdb MODULE
  build.cc chunk_keys.cc collation.cc contains.cc extension.cc filters.cc group.cc lone_state.cc
  scratch_database.cc settings.cc vector.cc)
target_include_directories(bloomline_duckdb SYSTEM PRIVATE ${DUCKDB_INCLUDE_DIR})
# The version of the API that we use, whatever that of the headers. The footer states it too.
target_compile_definitions(bloomline_duckdb PRIVATE DUCKDB_EXTENSION_NAME=bloomline
  DUCKDB_EXTENSION_API_VERSION_MAJOR=1 DUCKDB_EXTENSION_API_VERSION_MINOR=5
  DUCKDB_EXTENSION_API_VERSION_PATCH=6)
# DuckDB's macro for the entry point initialises a struct with {0}.
set_source_files_properties(extension.cc PROPERTIES COMPILE_OPTIONS -Wno-missing-field-initializers)
target_link_libraries(bloomline_duckdb PRIVATE bloomline::bloomline)
target_link_options(bloomline_duckdb PRIVATE LINKER:--exclude-libs,ALL)
# DuckDB takes the name of the entry point from that of the file.
set_target_properties(bloomline_duckdb PROPERTIES
  PREFIX "" OUTPUT_NAME bloomline SUFFIX .duckdb_extension
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} CXX_VISIBILITY_PRESET hidden)
add_custom_command(TARGET bloomline_duckdb POST_BUILD
  COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/append-footer
    $<TARGET_FILE:bloomline_duckdb> ${PROJECT_VERSION} ${CMAKE_SYSTEM_PROCESSOR} VERBATIM)

if(TARGET bloomline_python)
  add_dependencies(bloomline_python bloomline_duckdb)
  # As a file and not as a target, which would be stripped of its footer.
  install(FILES $<TARGET_FILE:bloomline_duckdb> DESTINATION bloomline
    COMPONENT python EXCLUDE_FROM_ALL)
endif()
