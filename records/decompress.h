// Compressed input, through libarchive and zlib.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "records/stream.h"

namespace bloomline::records {

/// Whether the stream starts as gzip, zstd, xz or bzip2 does. Only such streams are shown to
/// libarchive, which reads ahead and so would hold back the lines of a slow pipe.
bool may_be_compressed(Stream& stream);

/// The content of a compressed stream, or the stream itself if libarchive finds that it is not one.
/// Reading throws if it is damaged or cut short, or if it takes the process near `memory` bytes.
std::unique_ptr<Stream> decompress(std::unique_ptr<Stream> stream, const std::string& name,
                                   std::optional<uint64_t> memory);

}  // namespace bloomline::records
