target_sources(bloomline PRIVATE
  answers.cc file.cc format.cc key_kind.cc keys.cc ledger.cc memory.cc model.cc parallel.cc sizing.cc
  spec.cc storage.cc system.cc)
target_include_directories(bloomline PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_sources(bloomline PRIVATE linux_files.cc system_files.cc)
