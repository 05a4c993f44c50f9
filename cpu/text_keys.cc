#include "cpu/text_keys.h"

#include <algorithm>
#include <span>
#include <utility>

#include "bloomline/prefetch.h"
#include "bloomline/simd.h"
#include "bloomline/text.h"

#ifndef HWY_TARGET_INCLUDE  // Only once, not for each target.
namespace bloomline::cpu {
namespace {

inline std::string_view trim_ascii(std::string_view text) {
  while (!text.empty() && is_ascii_space(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_ascii_space(text.back())) text.remove_suffix(1);
  return text;
}

// As signed bytes, ASCII's white space and all that is not ASCII lie at or below the space.
inline bool may_need_trim(std::string_view text) {
  return !text.empty() && std::min<signed char>(text.front(), text.back()) <= ' ';
}

}  // namespace
}  // namespace bloomline::cpu
#endif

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
// Keys are read in short runs, between which the processor stops prefetching by itself.
constexpr size_t kBytesAhead = 4096;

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

HWY_INLINE Text lower(Text text) {
  const auto is_upper = hn::And(hn::Set(kText, 'A' - 1) < text, text < hn::Set(kText, 'Z' + 1));
  return hn::IfThenElse(is_upper, text + hn::Set(kText, 'a' - 'A'), text);
}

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

// Copies the bytes with their ASCII letters in lower case, and returns whether all were ASCII. It
// writes whole vectors, at least one.
HWY_INLINE bool lower_ascii(std::string_view bytes, char* lowered) {
  Text seen = hn::Zero(kText);
  for_each_vector(bytes, [&](size_t offset, size_t /*count*/, Text text) BLOOMLINE_INLINE_LAMBDA {
    hn::StoreU(lower(text), kText, reinterpret_cast<int8_t*>(lowered + offset));
    seen = seen | text;
  });
  return has_only_ascii(seen);
}

// For strings that lie end to end in `packed`, which are lowered all at once.
void fold_packed(std::span<std::string_view> strings, std::string_view packed, TextOptions text,
                 Arena& arena) {
  char* next = arena.take(packed.size() + kTextLanes);
  const bool are_all_ascii = lower_ascii(packed, next);
  for (std::string_view& string : strings) {
    const std::string_view lowered(std::exchange(next, next + string.size()), string.size());
    if (are_all_ascii || is_ascii(string)) [[likely]] {
      string = text.trim && may_need_trim(lowered) ? trim_ascii(lowered) : lowered;
    } else {
      string = bloomline::apply_options(string, text, arena);
    }
  }
}

HWY_NOINLINE std::string_view fold_one(std::string_view string, TextOptions text, Arena& arena) {
  const std::string_view kept = text.trim ? trim_ascii(string) : string;
  char* const lowered = arena.take(kept.size() + kTextLanes);
  if (lower_ascii(kept, lowered)) return {lowered, kept.size()};
  return bloomline::apply_options(string, text, arena);
}

// For strings that lie anywhere. The usual one fits a vector, and needs nothing trimmed.
void fold_each(std::span<std::string_view> strings, TextOptions text, Arena& arena) {
  // Each has an aligned slot, since a store that spans two cache lines is slow.
  char* slot = arena.take((strings.size() + 1) * kTextLanes);
  slot += (0 - reinterpret_cast<uintptr_t>(slot)) % kTextLanes;
  const int greatest_trimmed = text.trim ? ' ' : INT8_MIN - 1;
  for (std::string_view& string : strings) {
    const auto* bytes = reinterpret_cast<const int8_t*>(string.data());
    const size_t size = string.size();
    if (size - 1 < kTextLanes && std::min(bytes[0], bytes[size - 1]) > greatest_trimmed)
        [[likely]] {
      prefetch(bytes, kBytesAhead);
      const Text all = load_last(bytes, size);
      hn::Store(lower(all), kText, reinterpret_cast<int8_t*>(slot));
      if (has_only_ascii(all)) [[likely]] {
        string = {std::exchange(slot, slot + kTextLanes), size};
        continue;
      }
    }
    string = fold_one(string, text, arena);
  }
}

}  // namespace bloomline::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace bloomline::cpu {

Traits possible_traits(std::string_view bytes) { return BLOOMLINE_DISPATCH(traits_within)(bytes); }

void apply_options(Values& values, TextOptions text) {
  const std::span strings(values.bytes, values.size);
  const std::string_view packed = std::exchange(values.packed, {});
  if (!text.ignore_case) {
    for (std::string_view& string : strings) {
      if (may_need_trim(string)) string = bloomline::apply_options(string, text, values.arena);
    }
  } else if (packed.empty()) {
    BLOOMLINE_DISPATCH(fold_each)(strings, text, values.arena);
  } else {
    BLOOMLINE_DISPATCH(fold_packed)(strings, packed, text, values.arena);
  }
}

}  // namespace bloomline::cpu
#endif
