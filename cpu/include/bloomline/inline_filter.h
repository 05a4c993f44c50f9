// A filter for a hot loop that has one key at a time.
//
//   const bloomline::InlineQuery<uint64_t> query(filter);
//   for (const Row& row : rows) if (query.contains(row.id)) ...
//
// The key type is checked once. In code that is compiled for AVX-512, as with -march=native on such
// a processor, the rest is then inlined into your loop. Elsewhere each key still takes a call into
// the SIMD target in use, which beats what the compiler makes of narrower vectors.
#pragma once

#include <algorithm>
#include <bit>
#include <concepts>
#include <cstdint>
#include <string_view>

#include "bloomline/filter.h"
#include "bloomline/spec.h"

#ifdef __AVX512F__
#include <immintrin.h>
#endif

namespace bloomline {

/// Integers and strings. Floats are left out, since each needs a check of its own value.
template <class T>
concept InlineKey = (Number<T> && std::integral<T>) || std::same_as<T, std::string_view>;

/// The keys that an `InlineQuery<T>` or an `InlineAdder<T>` takes. If `T` is an integer, that is an
/// integer of any type, which is not converted to `T`. Otherwise it is any string.
template <class Given, class T>
concept InlineKeyLike = Key<Given> && InlineKey<OneKey<Given>> && std::integral<OneKey<Given>>
== std::integral<T>;

/// Not for users: what `InlineAdder` needs of a filter.
struct FilterAccess {
  static Line* admit(Filter& filter, KeyKind kind) {
    Line* lines = filter.storage_.writable_lines().data();
    filter.storage_.ledger().admit(kind);
    return lines;
  }

  /// Counts up to `wanted` adds before they are made, and returns how many it counted. They are so
  /// small a share of the filter's capacity that an overfill is still noticed in time.
  [[gnu::noinline]] static uint32_t count_ahead(Filter& filter, uint32_t wanted,
                                                const Options& options) {
    const uint32_t adds =
        std::clamp<uint32_t>(filter.shape().line_count / 32, 1, std::min(wanted, 4096U));
    filter.record_adds(adds, options);
    return adds;
  }
};

// Each of the two forms has its own namespace, so that one program can have files that are compiled
// with AVX-512 and files that are not.
#ifdef __AVX512F__
inline namespace with_avx512 {

/// `spec::add` and `spec::contains`, with all eight words of a cache line in one vector.
struct InlineProbe {
  // `spec::word_mask` of each word. A rotation reads only the low six bits of its count. The
  // `maskz` intrinsics compile to the same instructions as the plain ones, for which GCC 12 warns
  // wrongly.
  static __m512i word_masks(uint64_t line_hash) {
    const __m512i patterns =
        _mm512_maskz_mul_epu32(0xff, _mm512_set1_epi64(std::bit_cast<int64_t>(line_hash)),
                               _mm512_set1_epi64(spec::kPatternFactor));
    const __m512i bytes =
        _mm512_maskz_srlv_epi64(0xff, patterns, _mm512_setr_epi64(0, 8, 16, 24, 32, 40, 48, 56));
    return _mm512_maskz_rolv_epi64(0xff, _mm512_set1_epi64(1), bytes);
  }

  static void add(Line* lines, const Shape& shape, uint64_t key_hash) {
    const auto set_bits_at = [&](uint64_t hash) {
      Line* line = lines + spec::line_index(hash, shape.line_count);
      _mm512_store_si512(line, _mm512_load_si512(line) | word_masks(hash));
    };
    set_bits_at(key_hash);
    for (unsigned nth = 1; __builtin_expect(nth < shape.lines_per_key, 0) != 0; ++nth) {
      set_bits_at(spec::line_hash(key_hash, nth));
    }
  }

  static bool contains(const Line* lines, const Shape& shape, uint64_t key_hash) {
    const auto missing_at = [&](uint64_t hash) {
      const Line* line = lines + spec::line_index(hash, shape.line_count);
      return _mm512_testn_epi64_mask(word_masks(hash), _mm512_load_si512(line));
    };
    __mmask8 missing = missing_at(key_hash);
    for (unsigned nth = 1; __builtin_expect(nth < shape.lines_per_key, 0) != 0; ++nth) {
      missing |= missing_at(spec::line_hash(key_hash, nth));
    }
    return missing == 0;
  }
};
#else
inline namespace with_dispatch {

struct InlineProbe {
  static void add(Line* lines, const Shape& shape, uint64_t key_hash) {
    cpu::test_and_add_one.load(std::memory_order_relaxed)(lines, shape, key_hash);
  }
  static bool contains(const Line* lines, const Shape& shape, uint64_t key_hash) {
    return cpu::contains_one.load(std::memory_order_relaxed)(lines, shape, key_hash);
  }
};
#endif

/// Asks a filter, which must outlive this and keep its key type meanwhile.
template <InlineKey T>
class InlineQuery {
 public:
  /// Throws `KeyKindError` if the filter refuses such keys, or would convert them first.
  explicit InlineQuery(const Filter& filter)
      : lines_(filter.lines().data()), shape_(filter.shape()) {
    filter.storage().ledger().check(kind_of(T{}));
  }
  explicit InlineQuery(const Filter&& filter) = delete;

  template <InlineKeyLike<T> Given>
  [[nodiscard]] bool contains(const Given& key) const {
    return InlineProbe::contains(lines_, shape_, spec::hash(key, shape_.seed));
  }

 private:
  const Line* lines_;
  Shape shape_;
};

/// Adds to a filter, which must outlive this, and must not be cleared or assigned to meanwhile.
template <InlineKey T>
class InlineAdder {
 public:
  /// Throws as `InlineQuery` does, or `ArgumentError` for a mapped filter. The filter counts as
  /// holding keys of this kind from here on.
  explicit InlineAdder(Filter& filter, const Options& options = {})
      : filter_(filter),
        options_(options),
        lines_(FilterAccess::admit(filter, kind_of(T{}))),
        shape_(filter.shape()) {}

  /// Throws `OverfillError` as `Filter::add` does, with the key in.
  template <InlineKeyLike<T> Given>
  void add(const Given& key) {
    InlineProbe::add(lines_, shape_, spec::hash(key, shape_.seed));
    if (--counted_ahead_ == 0) [[unlikely]] {
      counted_ahead_ = 1;  // So that after an overfill, the next add throws too.
      // Start small and double, so that an adder that ends early has not counted far too many.
      counted_ahead_ = last_count_ =
          FilterAccess::count_ahead(filter_, 2 * last_count_, Options(options_));
    }
  }

 private:
  Filter& filter_;
  Options options_;
  Line* lines_;
  Shape shape_;
  uint32_t counted_ahead_ = 1;
  uint32_t last_count_ = 1;
};

}  // namespace with_avx512, with_dispatch
}  // namespace bloomline
