bloomline_find_package(BZip2 bzip2 libbz2-dev bzip2 bzip2)
bloomline_find_package(fmt fmt libfmt-dev fmt fmt)
bloomline_find_package(Iconv iconv libc6-dev libiconv libiconv)
bloomline_find_package(LibLZMA liblzma liblzma-dev xz xz)
bloomline_find_package(simdjson simdjson libsimdjson-dev simdjson simdjson)
# Not every system's packages of these two have CMake files.
find_path(ISAL_INCLUDE_DIR isa-l/igzip_lib.h)
find_library(ISAL_LIBRARY isal)
bloomline_require(ISAL_INCLUDE_DIR ISA-L libisal-dev isa-l isa-l)
find_path(ZSTD_INCLUDE_DIR zstd.h)
find_library(ZSTD_LIBRARY zstd)
bloomline_require(ZSTD_INCLUDE_DIR Zstandard libzstd-dev zstd zstd)

add_library(bloomline_records STATIC
  # Files to bytes.
  binary.cc decompress.cc file_names.cc input.cc read_ahead.cc returns.cc spool.cc stream.cc
  transcode.cc
  # Bytes to records, columns and keys.
  block.cc delimiters.cc fields.cc header.cc heading.cc json_lines.cc keys.cc layout.cc
  notation.cc preview.cc reader.cc scan.cc table.cc top_row.cc
  # Records to files.
  compress.cc output.cc printer.cc
  sizes.cc text.cc)
target_include_directories(bloomline_records PUBLIC include)
target_include_directories(bloomline_records SYSTEM PRIVATE ${ISAL_INCLUDE_DIR} ${ZSTD_INCLUDE_DIR})
target_link_libraries(bloomline_records
  PUBLIC bloomline fmt::fmt
  PRIVATE BZip2::BZip2 hwy::hwy Iconv::Iconv ${ISAL_LIBRARY} LibLZMA::LibLZMA simdjson::simdjson
          Threads::Threads ${ZSTD_LIBRARY})
