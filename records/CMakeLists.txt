bloomline_find_package(fmt fmt libfmt-dev fmt fmt)
bloomline_find_package(Iconv iconv libc6-dev libiconv libiconv)
bloomline_find_package(LibArchive libarchive libarchive-dev libarchive libarchive)
bloomline_find_package(simdjson simdjson libsimdjson-dev simdjson simdjson)
bloomline_find_package(ZLIB zlib zlib1g-dev zlib zlib)

add_library(bloomline_records STATIC
  block.cc decompress.cc header.cc input.cc json_lines.cc layout.cc line_ends.cc numbers.cc output.cc
  reader.cc scan.cc sizes.cc spool.cc stream.cc table.cc text.cc transcode.cc)
target_include_directories(bloomline_records PUBLIC include)
target_link_libraries(bloomline_records
  PUBLIC bloomline fmt::fmt
  PRIVATE hwy::hwy Iconv::Iconv LibArchive::LibArchive simdjson::simdjson Threads::Threads ZLIB::ZLIB)
