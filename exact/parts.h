// The pieces that encoded keys and saved sets are made of. docs/exact.md has the layout.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string_view>

#include "bloomline/key_type.h"
#include "bloomline/values.h"

namespace bloomline::exact {

constexpr bool holds_strings(Family family) {
  return family == Family::kBytes || family == Family::kUuids || family == Family::kHex;
}

/// Whether an encoded key of this type is just its string.
inline bool is_one_string(const KeyType& type) {
  return type.columns().size() == 1 && holds_strings(type.column(0).family);
}

/// Lengths are written seven bits to a byte, lowest first. All bytes but the last have bit 7 set.
inline constexpr size_t kMostLengthBytes = 10;

constexpr size_t length_bytes(size_t length) { return (std::bit_width(length | 1) + 6) / 7; }

inline char* put_length(size_t length, char* out) {
  for (; length >= 0x80; length >>= 7) *out++ = static_cast<char>(length | 0x80);
  *out++ = static_cast<char>(length);
  return out;
}

/// Takes a length off the front of `bytes`. Fails, and takes nothing, if it is cut short, has over
/// 35 bits or is not in its shortest form.
inline std::optional<size_t> take_length(std::string_view& bytes) {
  size_t length = 0;
  for (size_t i = 0; i < bytes.size() && i < 5; ++i) {
    const auto byte = static_cast<uint8_t>(bytes[i]);
    length |= size_t{byte & 0x7fU} << 7 * i;
    if (byte >= 0x80) continue;
    if (byte == 0 && i > 0) break;
    bytes.remove_prefix(i + 1);
    return length;
  }
  return std::nullopt;
}

// The forms' numbers are part of the file format.
static_assert(Form::kNull == Form{0} && Form::kSigned == Form{1} && Form::kUnsigned == Form{2} &&
              Form::kFloat == Form{3} && Form::kWide == Form{4} && Form::kBytes == Form{5});

constexpr bool is_word(Form form) { return form >= Form::kSigned && form <= Form::kFloat; }

/// The size of a part that is a word: its form, then the word.
inline constexpr size_t kWordPartBytes = 1 + sizeof(uint64_t);

inline uint64_t load_word(std::string_view bytes) {
  uint64_t word = 0;
  std::memcpy(&word, bytes.data(), sizeof word);
  return word;
}

/// The number of bytes that `put_part` writes.
inline size_t part_bytes(const Value& value) {
  if (value.form < Form::kWide) return value.form == Form::kNull ? 1 : kWordPartBytes;
  return 1 + length_bytes(value.bytes.size()) + value.bytes.size();
}

inline char* put_part(const Value& value, char* out) {
  *out++ = static_cast<char>(is_string(value.form) ? Form::kBytes : value.form);
  if (value.form == Form::kNull) return out;
  if (is_word(value.form)) {
    std::memcpy(out, &value.word, sizeof value.word);
    return out + sizeof value.word;
  }
  out = put_length(value.bytes.size(), out);
  return out + value.bytes.copy(out, value.bytes.size());
}

/// A key of one word, encoded.
class WordPart {
 public:
  WordPart(Form form, uint64_t word) : bytes_{static_cast<char>(form)} {
    std::memcpy(&bytes_[1], &word, sizeof word);
  }
  operator std::string_view() const { return {bytes_.data(), bytes_.size()}; }

 private:
  std::array<char, kWordPartBytes> bytes_;
};

/// Takes a part off the front of `key`, unless it is malformed. A wide value comes without its
/// word.
inline std::optional<Value> take_part(std::string_view& key) {
  if (key.empty() || static_cast<Form>(key[0]) > Form::kBytes) return std::nullopt;
  Value value{static_cast<Form>(key[0])};
  key.remove_prefix(1);
  if (value.form == Form::kNull) return value;
  const std::optional<size_t> length = is_word(value.form) ? sizeof value.word : take_length(key);
  if (!length || *length > key.size()) return std::nullopt;
  if (is_word(value.form)) {
    value.word = load_word(key);
  } else {
    value.bytes = key.substr(0, *length);
  }
  key.remove_prefix(*length);
  return value;
}

}  // namespace bloomline::exact
