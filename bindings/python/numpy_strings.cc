#include "bindings/python/numpy_strings.h"

#include <cstring>

#include "bloomline/spec.h"
#include "bloomline/text.h"

// The loops over all bytes in this file have no branch, so that the compiler vectorises them.
namespace bloomline::python {
namespace {

constexpr size_t kPointBytes = sizeof(char32_t);

template <bool kSwapped>
uint32_t point_at(std::string_view utf32, size_t number) {
  const auto point = load<uint32_t>(&utf32[number * kPointBytes]);
  return kSwapped ? __builtin_bswap32(point) : point;
}

template <bool kSwapped>
bool can_encode(std::string_view utf32) {
  uint32_t faults = 0;
  for (size_t i = 0; i < utf32.size() / kPointBytes; ++i) {
    const uint32_t point = point_at<kSwapped>(utf32, i);
    faults |= uint32_t{point >> 11 == 0xd800 >> 11} | uint32_t{point >> 16 > 0x10};
  }
  return faults == 0;
}

// Writes the lowest byte of each code point, and returns whether all are ASCII.
bool narrow_to_ascii(std::string_view utf32, char* __restrict ascii) {
  constexpr size_t kStride = 16;
  const size_t count = utf32.size() / kPointBytes;
  uint32_t all_bits = 0;
  const auto narrow = [&](size_t first, size_t size) {
    for (size_t i = 0; i < size; ++i) {
      all_bits |= point_at<false>(utf32, first + i);
      ascii[first + i] = static_cast<char>(point_at<false>(utf32, first + i));
    }
  };
  if (count < kStride) narrow(0, count);
  // The last stride overlaps the one before.
  for (size_t first = 0; count >= kStride && first < count; first += kStride) {
    narrow(std::min(first, count - kStride), kStride);
  }
  return all_bits < 0x80;
}

template <bool kSwapped>
std::string_view encode(std::string_view utf32, char* const start) {
  char* next = start;
  for (size_t i = 0; i < utf32.size() / kPointBytes; ++i) {
    const uint32_t point = point_at<kSwapped>(utf32, i);
    if (point < 0x80) [[likely]] {
      *next++ = static_cast<char>(point);
      continue;
    }
    int trailing = point < 0x800 ? 1 : point < 0x10000 ? 2 : 3;
    *next++ = static_cast<char>(0xff80 >> trailing | point >> 6 * trailing);
    while (trailing-- > 0) *next++ = static_cast<char>(0x80 | (point >> 6 * trailing & 0x3f));
  }
  return {start, next};
}

// `Arena::copy`, without a call for the commonest lengths.
std::string_view copy_quickly(std::string_view text, Arena& arena) {
  constexpr size_t kHalf = 16;
  if (text.size() < kHalf || text.size() > 2 * kHalf) return arena.copy(text);
  char* copy = arena.take(text.size());
  std::memcpy(copy, text.data(), kHalf);
  std::memcpy(copy + text.size() - kHalf, text.data() + text.size() - kHalf, kHalf);
  return {copy, text.size()};
}

}  // namespace

bool looks_like_text(std::string_view bytes) {
  constexpr size_t kBlockBytes = 16 << 10;  // So that binary values end the search early.
  uint8_t all_bits = 0;
  for (size_t first = 0; first < bytes.size(); first += kBlockBytes) {
    // The control characters lie from 1 up to the tab, and from after the CR up to the space.
    uint8_t least_past_zero = UINT8_MAX;
    uint8_t least_past_return = UINT8_MAX;
    for (const uint8_t byte : bytes.substr(first, kBlockBytes)) {
      least_past_zero = std::min<uint8_t>(least_past_zero, byte - 1);
      least_past_return = std::min<uint8_t>(least_past_return, byte - ('\r' + 1));
      all_bits |= byte;
    }
    if (least_past_zero + 1 < '\t' || least_past_return + '\r' + 1 < ' ') return false;
  }
  return all_bits < 0x80 || is_utf8(bytes);
}

bool is_valid_utf32(std::string_view utf32, bool swapped) {
  return swapped ? can_encode<true>(utf32) : can_encode<false>(utf32);
}

std::string_view to_utf8(std::string_view element, bool swapped, Arena& arena) {
  // Short elements are tried as ASCII, padding and all. A longer one is likely to be mostly
  // padding, so it is quicker to find its end first.
  constexpr size_t kMostNarrowedBytes = 64 * kPointBytes;
  if (!swapped && element.size() <= kMostNarrowedBytes) {
    const size_t count = element.size() / kPointBytes;
    char* const ascii = arena.take(count);
    if (narrow_to_ascii(element, ascii)) return without_padding(ascii, count);
  }
  const size_t used = without_padding(element.data(), element.size()).size();
  const std::string_view utf32 = element.substr(0, (used + kPointBytes - 1) & ~(kPointBytes - 1));
  char* const room = arena.take(utf32.size());  // UTF-8 is never longer.
  return swapped ? encode<true>(utf32, room) : encode<false>(utf32, room);
}

void VariableStrings::read(Rows rows, Values& values) const {
  const LockedStrings strings(dtype_);
  values.fill(rows, [&](size_t row) {
    // A short string lies inside its element. A longer one is copied, since another thread could
    // free it once we unlock.
    const char* element = layout_[first_ + row];
    const std::string_view text = strings[element];
    prefetch_ahead(element);
    prefetch_ahead(text.data());
    return Value::string(Form::kText,
                         text.data() == element ? text : copy_quickly(text, values.arena));
  });
}

bool VariableStrings::hash_in_place(size_t first, uint64_t seed, std::span<uint64_t> hashes) const {
  const LockedStrings strings(dtype_);
  uint64_t* next = hashes.data();
  layout_.for_each({first_ + first, first_ + first + hashes.size()}, [&](const char* element) {
    const std::string_view text = strings[element];
    prefetch_ahead(element);
    prefetch_ahead(text.data());
    *next++ = spec::hash(text, seed);
  });
  return true;
}

}  // namespace bloomline::python
