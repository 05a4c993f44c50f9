// Refusing files that are not text. Read as lines, they would silently give wrong keys, and `dedupe
// FILE -o FILE` would destroy them.
#pragma once

#include <string>

#include "records/stream.h"

namespace bloomline::records {

/// Throws if the stream starts as a well-known binary format does, such as Parquet or zip. The
/// error says how to get the records out of it.
void refuse_known_binary(Stream& stream, const std::string& name);

/// Throws if the start of the stream is not text. A stray null byte in text is let through.
void refuse_other_binary(Stream& stream, const std::string& name,
                         const std::string& encoding_option);

}  // namespace bloomline::records
