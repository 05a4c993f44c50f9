target_sources(bloomline PRIVATE
  batch.cc builder.cc filter.cc hash_strings.cc hashing.cc kernels.cc machine.cc plan.cc
  scratch.cc staged.cc strategies.cc text_keys.cc)
target_sources(bloomline PRIVATE hex_keys.cc)
target_include_directories(bloomline PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_sources(bloomline PRIVATE growing_filter.cc growing_format.cc growth.cc round.cc)
