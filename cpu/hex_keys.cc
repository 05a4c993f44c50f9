// The digits of all keys in a run are copied end to end, and then decoded in one loop. That is
// several times as fast as decoding each key by itself.
#include "cpu/hex_keys.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <string_view>

#include "bloomline/prefetch.h"
#include "bloomline/simd.h"
#include "bloomline/text.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/hex_keys.cc"
#include <hwy/foreach_target.h>  // Must come before highway.h.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace bloomline::cpu::HWY_NAMESPACE {

// Writes the `size` bytes that twice as many digits spell, and returns whether all are hex digits.
// It has no branch and no table, so that the compiler vectorises it for each target.
bool decode_hex(const char* digits, size_t size, char* __restrict bytes) {
  uint8_t faults = 0;
  const auto value_of = [&](uint8_t digit) BLOOMLINE_INLINE_LAMBDA {
    const uint8_t number = digit - '0';
    const uint8_t letter = (digit | 0x20) - 'a';
    faults |= static_cast<uint8_t>(number > 9) & static_cast<uint8_t>(letter > 5);
    return std::min<uint8_t>(number, letter + 10);
  };
  for (size_t i = 0; i < size; ++i) {
    bytes[i] = static_cast<char>(value_of(digits[2 * i]) << 4 | value_of(digits[2 * i + 1]));
  }
  return faults == 0;
}

}  // namespace bloomline::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace bloomline::cpu {
namespace {

// Keys are read in short runs, between which the processor stops prefetching by itself.
constexpr size_t kBytesAhead = 4096;

// `Uuid` and `Hex` are the two notations. `is_raw` tells whether a key already comes as bytes, and
// so needs no decoding. For any other key, `copy_digits` copies its digits, or returns false if it
// has the wrong length or hyphens.

struct Uuid {
  static constexpr size_t size() { return 16; }

  // 16 bytes of no stated type count as text if all are printable. That never happens in a standard
  // UUID, whose variant byte is 0x80 or more.
  static bool is_raw(Form form, std::string_view key) {
    const auto is_printable = [](char byte) { return byte >= ' ' && byte <= '~'; };
    return key.size() == size() && form != Form::kText &&
           (form == Form::kBinary || !std::ranges::all_of(key, is_printable));
  }

  // With or without the four usual hyphens.
  static bool copy_digits(std::string_view key, char* digits) {
    if (key.size() == 2 * size()) {
      std::memcpy(digits, key.data(), 2 * size());
      return true;
    }
    if (key.size() != 2 * size() + 4) return false;
    std::memcpy(digits, key.data(), 8);
    std::memcpy(digits + 8, &key[9], 4);
    std::memcpy(digits + 12, &key[14], 4);
    std::memcpy(digits + 16, &key[19], 4);
    std::memcpy(digits + 20, &key[24], 12);
    return key[8] == '-' && key[13] == '-' && key[18] == '-' && key[23] == '-';
  }
};

struct Hex {
  size_t key_bytes;  // 0 if the first key was malformed, and then no key passes.

  [[nodiscard]] size_t size() const { return key_bytes; }

  [[nodiscard]] bool is_raw(Form form, std::string_view key) const {
    return form == Form::kBinary && key.size() == size() && size() > 0;
  }

  bool copy_digits(std::string_view key, char* digits) const {
    if (key.size() != 2 * size() || key.empty()) return false;
    constexpr size_t kHalf = 32;  // Digests from MD5 to SHA-256 take two moves, and no call.
    if (key.size() >= kHalf && key.size() <= 2 * kHalf) {
      std::memcpy(digits, key.data(), kHalf);
      std::memcpy(digits + key.size() - kHalf, &key[key.size() - kHalf], kHalf);
    } else {
      std::memcpy(digits, key.data(), key.size());
    }
    return true;
  }
};

template <class Notation>
std::optional<size_t> parse(Values& values, const Notation notation, bool trim) {
  const auto needs_decoding = [&](size_t i) {
    return values.forms[i] != Form::kNull && !notation.is_raw(values.forms[i], values.bytes[i]);
  };
  const size_t count = values.size;
  size_t first = 0;
  while (first < count && !needs_decoding(first)) ++first;
  if (first == count) return std::nullopt;

  values.packed = {};
  const size_t size = notation.size();
  char* const bytes = values.arena.take(size * (count - first));
  char* const digits = values.arena.take(2 * size * (count - first));
  size_t used = 0;
  std::array<uint16_t, Values::kMost> positions;  // Of the keys whose digits were copied.
  std::optional<size_t> first_fault;
  const auto refuse = [&](size_t i) {
    values.bytes[i] = "";
    first_fault = std::min(i, first_fault.value_or(i));
  };
  for (size_t i = first; i < count; ++i) {
    if (!needs_decoding(i)) continue;
    const std::string_view key = values.bytes[i];
    prefetch(key.data(), kBytesAhead);
    char* const room = digits + 2 * size * used;
    if (notation.copy_digits(trim ? apply_options(key, {.trim = true}, values.arena) : key, room)) {
      values.bytes[i] = {bytes + size * used, size};
      positions[used++] = i;
    } else {
      refuse(i);
    }
  }
  const auto decode = BLOOMLINE_DISPATCH(decode_hex);
  if (decode(digits, size * used, bytes)) return first_fault;
  for (size_t key = 0; key < used; ++key) {
    if (!decode(digits + 2 * size * key, size, bytes + size * key)) refuse(positions[key]);
  }
  return first_fault;
}

}  // namespace

std::optional<size_t> parse_keys(Values& values, ColumnType type, TextOptions text) {
  return type.family == Family::kUuids ? parse(values, Uuid{}, text.trim)
                                       : parse(values, Hex{type.hex_bytes}, text.trim);
}

}  // namespace bloomline::cpu
#endif
