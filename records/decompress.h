// Compressed input, through ISA-L, zstd, liblzma and bzip2.
#pragma once

#include <memory>
#include <string>

#include "bloomline/records/compression.h"
#include "bloomline/records/limits.h"
#include "records/stream.h"

namespace bloomline::records {

/// How the stream is compressed, by its first bytes.
Compression compression_of(Stream& stream);

/// The content of a compressed stream, or else the stream itself. Reading throws if it is damaged
/// or cut short, or if its window is larger than `limits.window_bytes`.
std::unique_ptr<Stream> decompress(std::unique_ptr<Stream> stream, const std::string& name,
                                   const Limits& limits);

}  // namespace bloomline::records
