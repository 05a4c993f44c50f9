// Text in other encodings, through iconv.
#pragma once

#include <memory>
#include <string>

#include "bloomline/records/options.h"
#include "records/stream.h"

namespace bloomline::records {

/// The text converted to UTF-8 from the encoding that its byte order mark names, or else from
/// `options.encoding`. With neither, the bytes stay as they are. A mark is converted like any
/// character.
std::unique_ptr<Stream> to_utf8(std::unique_ptr<Stream> stream, const std::string& name,
                                const InputOptions& options);

}  // namespace bloomline::records
