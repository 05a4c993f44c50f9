#include "cpu/text_keys.h"

#include <algorithm>
#include <span>
#include <utility>

#include "bloomline/simd.h"
#include "bloomline/text.h"
#include "cpu/prefetch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/text_keys.cc"
#include <hwy/foreach_target.h>  // Must come before highway.h.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace bloomline::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// Signed, so that the bytes past ASCII are the negative ones.
using TextTag = hn::CappedTag<int8_t, 64>;
using Text = hn::Vec<TextTag>;
constexpr TextTag kText;
constexpr size_t kTextLanes = hn::MaxLanes(kText);

// Up to a vector of bytes. The lanes past them are zero.
HWY_INLINE Text load_last(const int8_t* bytes, size_t count) {
#if HWY_TARGET == HWY_AVX3  // Elsewhere a masked load may read the lanes that it leaves out.
  return hn::MaskedLoad(hn::FirstN(kText, count), kText, bytes);
#else
  int8_t last[kTextLanes] = {};
  std::copy_n(bytes, count, last);
  return hn::LoadU(kText, last);
#endif
}

// Calls `take(offset, count, vector)` for each vector of the bytes, of which `count` lanes are
// used.
template <class Take>
HWY_INLINE void for_each_vector(std::string_view bytes, const Take& take) {
  constexpr size_t kBytesAhead = 4096;
  const auto* start = reinterpret_cast<const int8_t*>(bytes.data());
  size_t done = 0;
  for (; done + kTextLanes < bytes.size(); done += kTextLanes) {
    prefetch(start + done, kBytesAhead);
    take(done, kTextLanes, hn::LoadU(kText, start + done));
  }
  prefetch(start + done, kBytesAhead);
  take(done, bytes.size() - done, load_last(start + done, bytes.size() - done));
}

HWY_INLINE bool has_only_ascii(Text seen) { return hn::AllFalse(kText, seen < hn::Zero(kText)); }

Traits traits_within(std::string_view bytes) {
  Text seen = hn::Zero(kText);
  auto zeros = hn::FirstN(kText, 0);
  for_each_vector(bytes, [&](size_t /*offset*/, size_t count, Text text) BLOOMLINE_INLINE_LAMBDA {
    seen = seen | text;
    zeros = hn::Or(zeros, hn::And(text == hn::Zero(kText), hn::FirstN(kText, count)));
  });
  return (has_only_ascii(seen) ? 0 : trait::kNonText) |
         (hn::AllFalse(kText, zeros) ? 0 : trait::kEndsInZero);
}

// Writes the pieces end to end with their ASCII letters in lower case, and returns whether all was
// ASCII. `lowered` must have a vector to spare.
bool lower_ascii(std::span<const std::string_view> pieces, char* lowered) {
  Text seen = hn::Zero(kText);
  for (const std::string_view piece : pieces) {
    for_each_vector(piece, [&](size_t offset, size_t /*count*/, Text text) BLOOMLINE_INLINE_LAMBDA {
      const auto is_upper = hn::And(hn::Set(kText, 'A' - 1) < text, text < hn::Set(kText, 'Z' + 1));
      hn::StoreU(text | hn::IfThenElseZero(is_upper, hn::Set(kText, 'a' - 'A')), kText,
                 reinterpret_cast<int8_t*>(lowered + offset));
      seen = seen | text;
    });
    lowered += piece.size();
  }
  return has_only_ascii(seen);
}

}  // namespace bloomline::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace bloomline::cpu {
namespace {

std::string_view trim_ascii(std::string_view text) {
  while (!text.empty() && is_ascii_space(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_ascii_space(text.back())) text.remove_suffix(1);
  return text;
}

// As signed bytes, ASCII's white space and all that is not ASCII lie at or below the space.
bool may_need_trim(std::string_view text) {
  return !text.empty() && std::min<signed char>(text.front(), text.back()) <= ' ';
}

}  // namespace

Traits possible_traits(std::string_view bytes) { return BLOOMLINE_DISPATCH(traits_within)(bytes); }

void apply_options(Values& values, TextOptions text) {
  const std::span strings(values.bytes, values.size);
  const std::string_view packed = std::exchange(values.packed, {});
  if (!text.ignore_case) {
    for (std::string_view& string : strings) {
      if (may_need_trim(string)) string = bloomline::apply_options(string, text, values.arena);
    }
    return;
  }

  size_t size = packed.size();
  for (size_t i = 0; packed.empty() && i < strings.size(); ++i) size += strings[i].size();
  constexpr size_t kLongestVector = 64;
  char* const room = values.arena.take(size + kLongestVector);
  const std::span<const std::string_view> pieces = strings;
  const bool is_ascii_run =
      BLOOMLINE_DISPATCH(lower_ascii)(packed.empty() ? pieces : std::span(&packed, 1), room);
  const char* next = room;
  for (std::string_view& string : strings) {
    const std::string_view lowered(std::exchange(next, next + string.size()), string.size());
    if (is_ascii_run || is_ascii(string)) [[likely]] {
      string = text.trim && may_need_trim(lowered) ? trim_ascii(lowered) : lowered;
    } else {
      string = bloomline::apply_options(string, text, values.arena);
    }
  }
}

}  // namespace bloomline::cpu
#endif
