// Compressed output, through ISA-L, zstd, liblzma and bzip2.
#pragma once

#include <bloomline/file.h>

#include <memory>
#include <span>
#include <string_view>

#include "bloomline/records/buffer.h"
#include "bloomline/records/compression.h"

namespace bloomline::records {

/// Writes a file as one compressed stream, since some programs read only the first of several.
class Compressor {
 public:
  /// Null for `Compression::kNone`.
  static std::unique_ptr<Compressor> make(Compression compression);

  Compressor();
  Compressor(const Compressor&) = delete;
  Compressor& operator=(const Compressor&) = delete;
  virtual ~Compressor() = default;

  void write(std::string_view bytes, const File& file);
  void finish(const File& file);

 protected:
  struct Step {
    size_t input_left;
    size_t room_left;
    bool is_finished;
  };

 private:
  virtual Step encode(std::string_view input, std::span<char> room, bool is_last) = 0;

  Step encode_to(const File& file, std::string_view input, bool is_last);

  Buffer room_;
};

}  // namespace bloomline::records
