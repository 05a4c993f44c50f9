bloomline_find_package(CLI11 CLI11 libcli11-dev cli11 cli11)
bloomline_find_package(fmt fmt libfmt-dev fmt fmt)
bloomline_find_package(Iconv iconv libc6-dev libiconv libiconv)
bloomline_find_package(LibArchive libarchive libarchive-dev libarchive libarchive)
bloomline_find_package(simdjson simdjson libsimdjson-dev simdjson simdjson)
bloomline_find_package(ZLIB zlib zlib1g-dev zlib zlib)

# All but the command line, so that tests can reach it.
add_library(bloomline_records STATIC
  exact/budget.cc exact/exact.cc exact/key_files.cc exact/key_table.cc exact/marks.cc exact/sieve.cc
  exact/suspects.cc
  input/block.cc input/decompress.cc input/header.cc input/input.cc input/json_lines.cc
  input/layout.cc input/line_ends.cc input/numbers.cc input/reader.cc input/stream.cc input/table.cc
  input/text.cc input/transcode.cc
  output.cc progress.cc report.cc scan.cc spool.cc units.cc)
target_link_libraries(bloomline_records
  PUBLIC bloomline
  PRIVATE fmt::fmt hwy::hwy Iconv::Iconv LibArchive::LibArchive simdjson::simdjson Threads::Threads
          ZLIB::ZLIB)

add_executable(bloomline_program backend.cc command.cc main.cc options.cc update.cc
  # A command registers itself. The help lists them in this order.
  commands/build.cc
  commands/query.cc
  commands/add.cc
  commands/merge.cc
  commands/info.cc
  commands/dedupe.cc
  commands/duplicates.cc
  commands/bench.cc
)
target_link_libraries(bloomline_program PRIVATE bloomline_measure bloomline_records CLI11::CLI11 fmt::fmt)
set_target_properties(bloomline_program PROPERTIES
  OUTPUT_NAME bloomline RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
# CLI11 is slow to optimise, and runs once.
set_source_files_properties(command.cc PROPERTIES COMPILE_OPTIONS -O1)

if(TARGET bloomline::cuda)
  target_link_libraries(bloomline_program PRIVATE bloomline::cuda)
  set_source_files_properties(backend.cc PROPERTIES COMPILE_DEFINITIONS BLOOMLINE_WITH_CUDA)
endif()
