#include "bloomline/text.h"

#include <algorithm>
#include <array>
#include <span>

#include "bloomline/errors.h"
#include "bloomline/message.h"
#include "common/unicode.h"

namespace bloomline {
namespace {

constexpr size_t kUuidBytes = 16;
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

// From 16 bytes, or from 32 digits with or without the four usual hyphens.
std::optional<std::string_view> parse_uuid(const Value& value, TextOptions text, Arena& arena) {
  if (is_raw_uuid(value)) return value.bytes;
  const std::string_view uuid = as_digits(value, text);
  std::array<char, 2 * kUuidBytes> digits;
  if (uuid.size() == digits.size()) {
    uuid.copy(digits.data(), digits.size());
  } else if (uuid.size() == digits.size() + 4 && uuid[8] == '-' && uuid[13] == '-' &&
             uuid[18] == '-' && uuid[23] == '-') {
    char* next = digits.data();
    for (const auto& [first, size] : {std::pair{0, 8}, {9, 4}, {14, 4}, {19, 4}, {24, 12}}) {
      next = std::copy_n(&uuid[first], size, next);
    }
  } else {
    return std::nullopt;
  }
  char* bytes = arena.take(kUuidBytes);
  if (!decode_hex({digits.data(), digits.size()}, bytes)) return std::nullopt;
  return std::string_view(bytes, kUuidBytes);
}

std::optional<std::string_view> parse_hex(const Value& value, size_t size, TextOptions text,
                                          Arena& arena) {
  if (size == 0) return std::nullopt;
  if (value.form == Form::kBinary && value.bytes.size() == size) return value.bytes;
  const std::string_view digits = as_digits(value, text);
  if (digits.size() != 2 * size) return std::nullopt;
  char* bytes = arena.take(size);
  return decode_hex(digits, bytes) ? std::optional(std::string_view(bytes, size)) : std::nullopt;
}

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
  std::optional<size_t> first_fault;
  for (size_t i = 0; i < values.size; ++i) {
    if (values.forms[i] == Form::kNull) continue;
    const std::optional key = type.family == Family::kUuids
                                  ? parse_uuid(values[i], text, values.arena)
                                  : parse_hex(values[i], type.hex_bytes, text, values.arena);
    if (!key && !first_fault) first_fault = i;
    values.bytes[i] = key.value_or("");
  }
  values.packed = {};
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
