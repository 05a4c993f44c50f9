target_sources(bloomline PRIVATE
  batch.cc builder.cc filter.cc growing_filter.cc growing_format.cc growth.cc hash_strings.cc
  hashing.cc hex_keys.cc kernels.cc machine.cc plan.cc round.cc scratch.cc staged.cc strategies.cc
  text_keys.cc)
target_include_directories(bloomline PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
