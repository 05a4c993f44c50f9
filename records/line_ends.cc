#include "records/line_ends.h"

#include <bloomline/simd.h>

#include <bit>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "records/line_ends.cc"
#include <hwy/foreach_target.h>  // Must come before highway.h.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace bloomline::records::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

constexpr size_t kChunk = 64;
static_assert(kChunk <= kLineEndsSlack);

// Bit i tells whether byte `offset + i` is a line feed.
HWY_INLINE uint64_t line_feeds(std::string_view text, size_t offset) {
  const auto* chunk = reinterpret_cast<const uint8_t*>(text.data() + offset);
  uint64_t bits = 0;
  if (text.size() - offset < kChunk) {
    for (size_t i = 0; offset + i < text.size(); ++i) bits |= uint64_t{chunk[i] == '\n'} << i;
    return bits;
  }
  const hn::CappedTag<uint8_t, kChunk> bytes;
  for (size_t i = 0; i < kChunk; i += hn::Lanes(bytes)) {
    uint64_t part = 0;
    hn::StoreMaskBits(bytes, hn::Eq(hn::LoadU(bytes, chunk + i), hn::Set(bytes, '\n')),
                      reinterpret_cast<uint8_t*>(&part));
    bits |= part << i;
  }
  return bits;
}

size_t find(std::string_view text, std::span<uint32_t> ends) {
  // Writing this many ends whether or not they exist makes the branch predictable.
  constexpr size_t kAtOnce = 4;
  size_t found = 0;
  for (size_t offset = 0; offset < text.size() && found + kChunk <= ends.size(); offset += kChunk) {
    uint64_t bits = line_feeds(text, offset);
    uint32_t* next = &ends[found];
    found += std::popcount(bits);
    do {
      for (size_t i = 0; i < kAtOnce; ++i, bits &= bits - 1) {
        *next++ = offset + std::countr_zero(bits) + 1;
      }
    } while (bits != 0);
  }
  return found;
}

size_t count(std::string_view text) {
  size_t found = 0;
  for (size_t offset = 0; offset < text.size(); offset += kChunk) {
    found += std::popcount(line_feeds(text, offset));
  }
  return found;
}

}  // namespace bloomline::records::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace bloomline::records {

size_t find_line_ends(std::string_view text, std::span<uint32_t> ends) {
  return BLOOMLINE_DISPATCH(find)(text, ends);
}

size_t count_line_ends(std::string_view text) { return BLOOMLINE_DISPATCH(count)(text); }

}  // namespace bloomline::records
#endif
