#include "bloomline/text.h"

#include "bloomline/errors.h"
#include "bloomline/message.h"
#include "common/unicode.h"

namespace bloomline {
namespace {

constexpr std::string_view kDigits = "0123456789abcdef";

bool are_hex_digits(std::string_view text) {
  return text.find_first_not_of("0123456789abcdefABCDEF") == std::string_view::npos;
}

std::string_view as_digits(const Value& value, TextOptions text) {
  return text.trim ? unicode::trim(value.bytes) : value.bytes;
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
