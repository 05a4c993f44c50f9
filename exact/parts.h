// The pieces that encoded keys and saved sets are made of. docs/exact.md has the layout.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string_view>

#include "bloomline/key_encoder.h"
#include "bloomline/key_type.h"
#include "bloomline/tape.h"
#include "bloomline/values.h"

namespace bloomline::exact {

constexpr bool holds_strings(Family family) {
  return family == Family::kBytes || family == Family::kUuids || family == Family::kHex;
}

/// Whether an encoded key of this type is just its string.
inline bool is_one_string(const KeyType& type) {
  return type.columns().size() == 1 && holds_strings(type.column(0).family);
}

/// The number of bytes that `put_number` writes for a length.
constexpr size_t length_bytes(size_t length) { return (std::bit_width(length | 1) + 6) / 7; }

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

inline uint64_t load_word(std::string_view bytes) {
  uint64_t word = 0;
  std::memcpy(&word, bytes.data(), sizeof word);
  return word;
}

/// The number of bytes that `put_part` writes.
inline size_t part_bytes(const Value& value) {
  if (value.form < Form::kWide) return value.form == Form::kNull ? 1 : kEncodedWordBytes;
  return 1 + length_bytes(value.bytes.size()) + value.bytes.size();
}

inline char* put_part(const Value& value, char* out) {
  if (is_word(value.form)) return out + encode_word(value, out).size();
  *out++ = static_cast<char>(is_string(value.form) ? Form::kBytes : value.form);
  if (value.form == Form::kNull) return out;
  out = put_number(value.bytes.size(), out);
  return out + value.bytes.copy(out, value.bytes.size());
}

/// A key of one word, encoded.
class WordPart {
 public:
  WordPart(Form form, uint64_t word) { encode_word({form, 0, word}, bytes_.data()); }
  operator std::string_view() const { return {bytes_.data(), bytes_.size()}; }

 private:
  std::array<char, kEncodedWordBytes> bytes_;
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
