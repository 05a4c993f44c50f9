target_sources(bloomline PRIVATE
  bitmap.cc buckets.cc coded.cc crew.cc dense.cc entry_reader.cc fields.cc input.cc isin.cc join.cc
  key_encoder.cc key_table.cc lanes.cc narrow.cc packing.cc pass.cc probes.cc repeat_finder.cc
  round.cc set.cc set_file.cc sieve.cc sieve_level.cc sorted_keys.cc strategies.cc table.cc
  tables.cc tape.cc uuid_columns.cc)
target_include_directories(bloomline PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
