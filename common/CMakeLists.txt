target_sources(bloomline PRIVATE
  answers.cc arrow.cc arrow_values.cc columns.cc decimal.cc envelope.cc file.cc format.cc
  key_type.cc keys.cc ledger.cc linux.cc memory.cc model.cc parallel.cc read_keys.cc sizing.cc
  spec.cc storage.cc system.cc system_files.cc text.cc unicode.cc values.cc)
target_include_directories(bloomline PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
