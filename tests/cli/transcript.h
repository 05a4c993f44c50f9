// All that the reader makes of a file, in a form that can be compared.
#pragma once

#include <bloomline/errors.h>

#include <optional>
#include <string>
#include <vector>

#include "cli/records.h"

namespace bloomline::cli {

struct Transcript {
  std::string header;
  std::vector<std::string> records;
  std::vector<std::string> keys;
  /// If there is one the rest is empty, since how far reading got depends on the block size.
  std::optional<std::string> error;

  friend bool operator==(const Transcript&, const Transcript&) = default;
};

inline Transcript transcribe(const std::string& path, const InputOptions& options,
                             const Limits& limits, const Pass& pass = {}) {
  Transcript transcript;
  const Step note = in_order([&](const Block& block) {
    if (block.starts_file) transcript.header += block.heading->text;
    for (size_t i = 0; i < block.size(); ++i) {
      transcript.records.emplace_back(block.record(i));
      transcript.keys.emplace_back(block.key(i));
    }
  });
  try {
    scan(Input({path}, options, limits), pass, {note});
  } catch (const Error& error) {
    transcript = {};
    transcript.error = error.what();
  }
  return transcript;
}

}  // namespace bloomline::cli
