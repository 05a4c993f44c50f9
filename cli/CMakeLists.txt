bloomline_find_package(CLI11 CLI11 libcli11-dev cli11 cli11)
bloomline_find_package(fmt fmt libfmt-dev fmt fmt)

# All but the command line, so that tests can reach it.
add_library(bloomline_jobs STATIC
  exact/backlog.cc exact/budget.cc exact/forecast.cc exact/key_files.cc exact/key_origin.cc exact/matching.cc
  exact/repeats.cc exact/sifting.cc
  progress.cc report.cc units.cc)
target_link_libraries(bloomline_jobs PUBLIC bloomline_records)

add_executable(bloomline_program backend.cc command.cc key_arguments.cc main.cc options.cc
  update.cc
  selection.cc exact/runs.cc exact/seen.cc
  # A command registers itself. The help lists them in this order.
  commands/build.cc
  commands/query.cc
  commands/add.cc
  commands/merge.cc
  commands/info.cc
  commands/match.cc
  commands/dedupe.cc
  commands/duplicates.cc
  commands/bench.cc
)
target_link_libraries(bloomline_program PRIVATE bloomline_measure bloomline_jobs CLI11::CLI11 fmt::fmt)
if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  # Highway is used through its headers alone, and loading its library can take milliseconds.
  target_link_options(bloomline_program PRIVATE LINKER:--as-needed)
endif()
set_target_properties(bloomline_program PROPERTIES
  OUTPUT_NAME bloomline RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
# CLI11 is slow to optimise, and runs once.
set_source_files_properties(command.cc PROPERTIES COMPILE_OPTIONS -O1)

if(TARGET bloomline::cuda)
  target_link_libraries(bloomline_program PRIVATE bloomline::cuda)
  set_source_files_properties(backend.cc PROPERTIES COMPILE_DEFINITIONS BLOOMLINE_WITH_CUDA)
endif()
