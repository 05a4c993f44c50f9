#include "bloomline/text.h"

#include <algorithm>
#include <cstring>
#include <functional>
#include <span>

#include "bloomline/errors.h"
#include "bloomline/message.h"
#include "common/unicode.h"

namespace bloomline {
namespace {

constexpr size_t kUuidBytes = 16;
// Keys are read in short runs, between which the processor stops prefetching by itself.
constexpr size_t kBytesAhead = 4096;
constexpr std::string_view kDigits = "0123456789abcdef";

// Writes the bytes that an even number of digits spell, and returns whether all are hex digits.
// It has no branch and no table, so that the compiler can vectorise it.
bool decode_hex(std::string_view digits, char* __restrict bytes) {
  uint8_t faults = 0;
  const auto value_of = [&](uint8_t digit) {
    const uint8_t number = digit - '0';
    const uint8_t letter = (digit | 0x20) - 'a';
    faults |= static_cast<uint8_t>(number > 9) & static_cast<uint8_t>(letter > 5);
    return std::min<uint8_t>(number, letter + 10);
  };
  for (size_t i = 0; i < digits.size() / 2; ++i) {
    bytes[i] = static_cast<char>(value_of(digits[2 * i]) << 4 | value_of(digits[2 * i + 1]));
  }
  return faults == 0;
}

bool are_hex_digits(std::string_view text) {
  return text.find_first_not_of("0123456789abcdefABCDEF") == std::string_view::npos;
}

// A string of no stated type is text if all of it is printable. No standard UUID's 16 bytes are.
bool is_raw_uuid(const Value& value) {
  const auto is_printable = [](char byte) { return byte >= ' ' && byte <= '~'; };
  return value.bytes.size() == kUuidBytes && value.form != Form::kText &&
         (value.form == Form::kBinary || !std::ranges::all_of(value.bytes, is_printable));
}

std::string_view as_digits(const Value& value, TextOptions text) {
  return text.trim ? unicode::trim(value.bytes) : value.bytes;
}

bool is_raw(const Value& value, ColumnType type) {
  if (type.family == Family::kUuids) return is_raw_uuid(value);
  return value.form == Form::kBinary && value.bytes.size() == type.hex_bytes && type.hex_bytes > 0;
}

// Copies a UUID's 32 digits, which may have the four usual hyphens. Fails for any other shape.
bool copy_uuid_digits(std::string_view uuid, char* digits) {
  if (uuid.size() == 2 * kUuidBytes) {
    std::memcpy(digits, uuid.data(), 2 * kUuidBytes);
    return true;
  }
  if (uuid.size() != 2 * kUuidBytes + 4) return false;
  std::memcpy(digits, &uuid[0], 8);
  std::memcpy(digits + 8, &uuid[9], 4);
  std::memcpy(digits + 12, &uuid[14], 4);
  std::memcpy(digits + 16, &uuid[19], 4);
  std::memcpy(digits + 20, &uuid[24], 12);
  return uuid[8] == '-' && uuid[13] == '-' && uuid[18] == '-' && uuid[23] == '-';
}

// The digits of a run of keys, end to end. Decoding them all in one loop is several times as fast
// as decoding each key by itself.
class Digits {
 public:
  Digits(ColumnType type, size_t most_keys, Arena& arena)
      : is_uuid_(type.family == Family::kUuids),
        key_bytes_(is_uuid_ ? kUuidBytes : type.hex_bytes),
        bytes_(arena.take(3 * key_bytes_ * most_keys)),
        digits_(bytes_ + key_bytes_ * most_keys) {}

  // Returns where `decode` will put the key, or an empty string if the text is not shaped like one.
  std::string_view push(std::string_view text) {
    char* const digits = digits_ + 2 * size_;
    if (is_uuid_ ? !copy_uuid_digits(text, digits) : text.size() != 2 * key_bytes_) return "";
    if (!is_uuid_) text.copy(digits, text.size());
    size_ += key_bytes_;
    return {bytes_ + size_ - key_bytes_, key_bytes_};
  }

  // Returns whether all were hex digits.
  bool decode() { return decode_hex({digits_, 2 * size_}, bytes_); }

  // Whether a key is one that `push` returned for text with a character that is no hex digit.
  [[nodiscard]] bool is_faulty(std::string_view key) const {
    const bool is_ours =
        !std::less<>()(key.data(), bytes_) && std::less<>()(key.data(), bytes_ + size_);
    return is_ours && !are_hex_digits({digits_ + 2 * (key.data() - bytes_), 2 * key_bytes_});
  }

 private:
  bool is_uuid_;
  size_t key_bytes_;
  char* bytes_;
  char* digits_;
  size_t size_ = 0;  // In bytes.
};

std::string hex_fault(const Value& value, ColumnType type, TextOptions text) {
  const std::string_view digits = as_digits(value, text);
  if (value.form != Form::kBinary && !are_hex_digits(digits)) {
    return value.form == Form::kBytes && !is_utf8(digits)
               ? "is not hexadecimal digits; pass raw digests as binary, with Keys::as_binary"
               : "has a character that is not a hexadecimal digit";
  }
  const std::string size = value.form == Form::kBinary ? message(value.bytes.size(), " bytes")
                                                       : message(digits.size(), " digits");
  if (type.hex_bytes == 0) {
    return message("has ", size, ", but a hex key is 1 to 65535 bytes, of two digits each");
  }
  return message("has ", size, ", but the other hex keys have ", type.hex_bytes, " bytes (",
                 2 * type.hex_bytes, " digits)");
}

}  // namespace

std::string excerpt_of(std::string_view bytes) {
  constexpr size_t kMostShown = 80;
  const std::string_view shown = bytes.substr(0, kMostShown);
  const bool is_text = is_utf8(shown);
  std::string excerpt = "\"";
  for (const unsigned char byte : shown) {
    if (byte >= ' ' && byte != 0x7f && (byte < 0x80 || is_text)) {
      excerpt += static_cast<char>(byte);
    } else {
      excerpt += {'\\', 'x', kDigits[byte >> 4], kDigits[byte & 15]};
    }
  }
  return excerpt + (shown.size() < bytes.size() ? "\"..." : "\"");
}

std::optional<size_t> parse_keys(Values& values, ColumnType type, TextOptions text) {
  const auto is_spelt_out = [&](size_t i) {
    return values.forms[i] != Form::kNull && !is_raw(values[i], type);
  };
  const size_t size = values.size;
  size_t first = 0;
  while (first < size && !is_spelt_out(first)) ++first;
  if (first == size) return std::nullopt;

  values.packed = {};
  Digits digits(type, size - first, values.arena);
  bool are_well_shaped = true;
  for (size_t i = first; i < size; ++i) {
    if (!is_spelt_out(i)) continue;
    __builtin_prefetch(values.bytes[i].data() + kBytesAhead);
    values.bytes[i] = digits.push(as_digits(values[i], text));
    are_well_shaped &= !values.bytes[i].empty();
  }
  if (digits.decode() && are_well_shaped) return std::nullopt;

  std::optional<size_t> first_fault;
  for (size_t i = size; i-- > first;) {
    if (digits.is_faulty(values.bytes[i])) values.bytes[i] = "";
    if (values.forms[i] != Form::kNull && values.bytes[i].empty()) first_fault = i;
  }
  return first_fault;
}

uint16_t hex_bytes_of(const Value& value, TextOptions text) {
  // A file that was read as bytes gives digits as binary. A digest is as good as never this many
  // bytes that all happen to be digits.
  constexpr size_t kLeastTellingDigits = 16;
  const std::string_view spelt = as_digits(value, text);
  const bool is_raw =
      value.form == Form::kBinary && (spelt.size() < kLeastTellingDigits || !are_hex_digits(spelt));
  const size_t digits = is_raw ? 2 * value.bytes.size() : spelt.size();
  return digits % 2 == 0 && digits / 2 <= UINT16_MAX ? digits / 2 : 0;
}

void throw_malformed(const Value& value, size_t row, ColumnType type, TextOptions text) {
  const std::string fault = type.family == Family::kUuids
                                ? "is not a UUID, which is 16 bytes or 32 hexadecimal digits, as "
                                  "in 123e4567-e89b-12d3-a456-426614174000"
                                : hex_fault(value, type, text);
  throw MalformedKeyError(message("the key ", excerpt_of(value.bytes), " ", fault), row);
}

}  // namespace bloomline
