// What `Set::to_bytes` and `SetWriter` both write.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "bloomline/envelope.h"
#include "exact/parts.h"

namespace bloomline::exact {

inline void append_saved_key(std::string_view key, std::string& body) {
  std::array<char, kMostNumberBytes> length;
  body.append(length.data(), put_number(key.size(), length.data()) - length.data());
  body += key;
}

/// A saved set reuses a filter's header. The field for the capacity holds the number of keys, and
/// the field for the seed holds the note's length.
inline format::Header saved_set_header(const KeyType& type, uint64_t keys, uint64_t note_bytes) {
  const Shape shape{.seed = note_bytes, .line_count = 0, .lines_per_key = 0};
  return {format::Content::kSet, type, {.shape = shape, .capacity = keys, .fpr = 0}};
}

}  // namespace bloomline::exact
