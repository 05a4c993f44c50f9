// The forms of compression, which are read by content and written by name.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace bloomline::records {

enum class Compression { kNone, kGzip, kZstd, kXz, kBzip2 };

/// What a file's name promises: gzip for "a.csv.gz".
Compression compression_named(std::string_view path);

/// How a regular file is compressed, by its first bytes. `kNone` for a pipe, which is left unread.
Compression compression_of_file(const std::string& path);

/// The memory that writing in this form takes.
size_t compressor_bytes(Compression compression);

}  // namespace bloomline::records
