#include "records/delimiters.h"

#include <bloomline/simd.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "records/delimiters.cc"
#include <hwy/foreach_target.h>  // Must come before highway.h.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace bloomline::records::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

constexpr size_t kChunk = 64;
static_assert(kChunk <= kEndsSlack);

// Bit i tells whether byte `offset + i` is `wanted`.
HWY_INLINE uint64_t places_of(uint8_t wanted, std::string_view text, size_t offset) {
  const auto* chunk = reinterpret_cast<const uint8_t*>(text.data() + offset);
  uint64_t bits = 0;
  if (HWY_UNLIKELY(text.size() - offset < kChunk)) {
    for (size_t i = 0; offset + i < text.size(); ++i) bits |= uint64_t{chunk[i] == wanted} << i;
    return bits;
  }
  const hn::CappedTag<uint8_t, kChunk> bytes;
  for (size_t i = 0; i < kChunk; i += hn::Lanes(bytes)) {
    uint64_t part = 0;
    hn::StoreMaskBits(bytes, hn::Eq(hn::LoadU(bytes, chunk + i), hn::Set(bytes, wanted)),
                      reinterpret_cast<uint8_t*>(&part));
    bits |= part << i;
  }
  return bits;
}

// Writes the offset after each byte whose bit is set, and returns their number.
HWY_INLINE size_t put_ends(uint64_t bits, size_t offset, uint32_t* next) {
  // Writing this many ends whether or not they exist makes the branch predictable.
  constexpr size_t kAtOnce = 4;
  const size_t count = std::popcount(bits);
  do {
    for (size_t i = 0; i < kAtOnce; ++i, bits &= bits - 1) {
      *next++ = offset + std::countr_zero(bits) + 1;
    }
  } while (bits != 0);
  return count;
}

// Bit i tells whether an odd number of the bits up to i are set.
HWY_INLINE uint64_t odd_so_far(uint64_t bits) {
  for (unsigned shift = 1; shift < kChunk; shift *= 2) bits ^= bits << shift;
  return bits;
}

// Follows the quotes of a table from chunk to chunk.
class Quotes {
 public:
  // Returns a mask of the next chunk's bytes that lie within quotes. `delimiters` is the mask of
  // its separators and line feeds.
  HWY_INLINE uint64_t enclosed(std::string_view text, size_t offset, uint64_t delimiters,
                               uint64_t line_feeds) {
    const uint64_t quotes = places_of('"', text, offset);
    const uint64_t returns = places_of('\r', text, offset);
    // A byte is within quotes if an odd number of them lead up to it.
    const uint64_t within = odd_so_far(quotes) ^ was_within_;
    was_within_ = 0 - (within >> 63);

    // A doubled quote counts as one that closes and one that opens.
    const uint64_t neighbours = delimiters | quotes;
    const uint64_t after_closing = following(quotes & ~within, last_closing_);
    misplaced_ |= quotes & within & ~following(neighbours, last_neighbour_);
    misplaced_ |= after_closing & ~(neighbours | returns);
    misplaced_ |= following(after_closing & returns, last_return_) & ~line_feeds;
    return within;
  }

  [[nodiscard]] HWY_INLINE bool are_in_place() const { return misplaced_ == 0; }

 private:
  // Moves a mask on by one byte. `last` carries its last bit to the next chunk.
  static HWY_INLINE uint64_t following(uint64_t bits, uint64_t& last) {
    return bits << 1 | std::exchange(last, bits >> 63);
  }

  uint64_t was_within_ = 0;
  uint64_t last_neighbour_ = 1;  // The text starts with a field.
  uint64_t last_closing_ = 0;
  uint64_t last_return_ = 0;
  uint64_t misplaced_ = 0;
};

size_t find_lines(std::string_view text, std::span<uint32_t> ends) {
  size_t found = 0;
  for (size_t offset = 0; offset < text.size() && found + kChunk <= ends.size(); offset += kChunk) {
    found += put_ends(places_of('\n', text, offset), offset, &ends[found]);
  }
  return found;
}

size_t count_lines(std::string_view text) {
  size_t found = 0;
  for (size_t offset = 0; offset < text.size(); offset += kChunk) {
    found += std::popcount(places_of('\n', text, offset));
  }
  return found;
}

bool check_lines(std::string_view text, char separator) {
  Quotes quotes;
  for (size_t offset = 0; offset < text.size(); offset += kChunk) {
    const uint64_t line_feeds = places_of('\n', text, offset);
    const uint64_t delimiters = line_feeds | places_of(separator, text, offset);
    if ((line_feeds & quotes.enclosed(text, offset, delimiters, line_feeds)) != 0) return false;
  }
  return quotes.are_in_place();
}

std::optional<size_t> find_fields(std::string_view text, char separator, bool has_quoting,
                                  std::span<uint32_t> ends) {
  Quotes quotes;
  size_t found = 0;
  for (size_t offset = 0; offset < text.size(); offset += kChunk) {
    const uint64_t line_feeds = places_of('\n', text, offset);
    uint64_t delimiters = line_feeds | places_of(separator, text, offset);
    if (has_quoting) delimiters &= ~quotes.enclosed(text, offset, delimiters, line_feeds);
    found += put_ends(delimiters, offset, &ends[found]);
  }
  return quotes.are_in_place() ? std::optional(found) : std::nullopt;
}

std::optional<std::string_view> drop_quotes(std::string_view line, char separator, char* out) {
  const std::string_view padded(line.data(), line.size() + kChunk);
  char* end = out;
  uint64_t was_within = 0;
  for (size_t offset = 0; offset < line.size(); offset += kChunk) {
    const size_t size = std::min(kChunk, line.size() - offset);
    const uint64_t in_line = ~uint64_t{0} >> (kChunk - size);
    uint64_t quotes = places_of('"', padded, offset) & in_line;
    const uint64_t within = odd_so_far(quotes) ^ was_within;
    was_within = 0 - (within >> 63);
    const uint64_t doubled = quotes & ~within & places_of('"', padded, offset + 1);
    if (((within & places_of(separator, padded, offset)) | doubled) != 0) return std::nullopt;

    // Each copy has a fixed size, which is fastest. The next one overwrites its excess.
    for (size_t start = 0; start < size; quotes &= quotes - 1) {
      const size_t stop = std::min<size_t>(std::countr_zero(quotes), size);
      std::memcpy(end, &line[offset + start], kChunk);
      end += stop - start;
      start = stop + 1;
    }
  }
  return std::string_view(out, end);
}

}  // namespace bloomline::records::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace bloomline::records {

size_t find_line_ends(std::string_view text, std::span<uint32_t> ends) {
  return BLOOMLINE_DISPATCH(find_lines)(text, ends);
}

size_t count_line_ends(std::string_view text) { return BLOOMLINE_DISPATCH(count_lines)(text); }

bool are_lines_rows(std::string_view text, char separator) {
  return BLOOMLINE_DISPATCH(check_lines)(text, separator);
}

std::optional<size_t> find_field_ends(std::string_view text, char separator, bool has_quoting,
                                      std::span<uint32_t> ends) {
  return BLOOMLINE_DISPATCH(find_fields)(text, separator, has_quoting, ends);
}

std::optional<std::string_view> drop_needless_quotes(std::string_view line, char separator,
                                                     char* out) {
  return BLOOMLINE_DISPATCH(drop_quotes)(line, separator, out);
}

}  // namespace bloomline::records
#endif
