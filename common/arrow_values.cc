#include "common/arrow_values.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <chrono>
#include <optional>

#include "bloomline/columns.h"
#include "bloomline/decimal_column.h"

namespace bloomline {
namespace {

using namespace std::chrono_literals;

// The numbers after the colon of a format such as "d:38,6,256". Missing ones keep their defaults.
template <size_t kCount>
std::array<int32_t, kCount> parameters_of(std::string_view format,
                                          std::array<int32_t, kCount> defaults) {
  const char* next = &format[1];
  const char* const end = format.data() + format.size();
  for (int32_t& number : defaults) {
    if (next != end) next = std::from_chars(next + 1, end, number).ptr;
  }
  return defaults;
}

template <class Offset>
Keys packed_strings(const ArrowSlice& slice) {
  const std::span offsets(slice.buffer<Offset>(1) + slice.first,
                          slice.size > 0 ? slice.size + 1 : 0);
  const size_t bytes = offsets.empty() ? 0 : std::max<Offset>(offsets.back(), 0);
  return Keys::packed(offsets, {slice.buffer<char>(2), bytes});
}

std::optional<Keys> numbers(const ArrowSlice& slice, char format) {
  switch (format) {
      // clang-format off
    case 'c': return slice.elements<int8_t>();
    case 's': return slice.elements<int16_t>();
    case 'i': return slice.elements<int32_t>();
    case 'l': return slice.elements<int64_t>();
    case 'C': return Keys::numbers(slice.elements<uint8_t>());
    case 'S': return slice.elements<uint16_t>();
    case 'I': return slice.elements<uint32_t>();
    case 'L': return slice.elements<uint64_t>();
    case 'f': return slice.elements<float>();
    case 'g': return slice.elements<double>();
    default: return std::nullopt;
      // clang-format on
  }
}

// For a format of three letters or more that starts with 't', but for intervals.
std::optional<Keys> times(const ArrowSlice& slice, std::string_view format) {
  if (format == "tdD") return Keys::dates(slice.elements<int32_t>());
  const size_t rank = std::string_view("smun").find(format[2]);
  if (rank == std::string_view::npos) return std::nullopt;
  const auto unit = std::array<std::chrono::nanoseconds, 4>{1s, 1ms, 1us, 1ns}[rank];
  const auto wide = [&](Family family) {
    return Keys::times(family, slice.elements<int64_t>(), unit);
  };
  switch (format[1]) {
    case 'd':
      return wide(Family::kTimestamps);
    case 's':  // The zone follows the colon.
      return wide(format.size() > 4 ? Family::kZonedTimestamps : Family::kTimestamps);
    case 'D':
      return wide(Family::kDurations);
    case 't':
      if (unit <= 1us) return wide(Family::kTimesOfDay);
      return Keys::times(Family::kTimesOfDay, slice.elements<int32_t>(), unit);
    default:
      return std::nullopt;
  }
}

}  // namespace

template <class ValueAt>
Keys ArrowValues::computed(const ArrowSlice& slice, Declaration declaration,
                           const ValueAt& value_at) {
  computed_.push_back(std::make_unique<ComputedColumn<ValueAt>>(declaration, value_at));
  return {*computed_.back(), slice.size};
}

Keys ArrowValues::booleans(const ArrowSlice& slice) {
  return computed(slice, kDeclaredIntegers,
                  [bits = slice.buffer<uint8_t>(1), first = slice.first](size_t row, Arena&) {
                    return Value::number(bits[(first + row) / 8] >> (first + row) % 8 & 1);
                  });
}

template <Form kForm>
Keys ArrowValues::string_views(const ArrowSlice& slice, Declaration declaration) {
  // A string of up to 12 bytes lies in the view itself, from `prefix` on.
  struct View {
    uint32_t size, prefix, buffer, offset;
  };
  const View* views = slice.elements<View>().data();
  const void* const* data = slice.array != nullptr ? slice.array->buffers + 2 : nullptr;
  return computed(slice, declaration, [=](size_t row, Arena& /*arena*/) {
    const View& view = views[row];
    const char* start = view.size <= sizeof(View) - offsetof(View, prefix)
                            ? reinterpret_cast<const char*>(&view) + offsetof(View, prefix)
                            : static_cast<const char*>(data[view.buffer]) + view.offset;
    __builtin_prefetch(&view + Values::kMost);  // The processor's own stops at each page.
    __builtin_prefetch(start);
    return Value::string(kForm, {start, view.size});
  });
}

Keys ArrowValues::decimals(const ArrowSlice& slice, size_t width, int32_t scale) {
  const FixedStrings unscaled{slice.buffer<char>(1) + slice.first * width, width};
  computed_.push_back(std::make_unique<DecimalColumn>(unscaled, scale));
  return {*computed_.back(), slice.size};
}

// Polars' UInt128.
Keys ArrowValues::unsigned_128(const ArrowSlice& slice) {
  const FixedStrings integers{slice.buffer<char>(1) + slice.first * 16, 16};
  return computed(slice, kDeclaredDecimals, [=](size_t row, Arena& arena) {
    std::array<char, 32> wider{};  // So that the top bit is no sign.
    integers[row].copy(wider.data(), integers.width);
    return Value::decimal({wider.data(), wider.size()}, 0, arena);
  });
}

// DuckDB and Spark give durations in this form.
Keys ArrowValues::intervals(const ArrowSlice& slice) {
  struct Interval {
    int32_t months, days;
    int64_t nanoseconds;
  };
  const std::span all = slice.elements<Interval>();
  const Keys keys = computed(slice, {Family::kDurations}, [=](size_t row, Arena& arena) {
    constexpr __int128_t kDay = std::chrono::nanoseconds(24h).count();
    return Value::time(all[row].days * kDay + all[row].nanoseconds, arena);
  });
  const Keys rows = slice.with_nulls(keys);
  for (size_t row = 0; row < all.size(); ++row) {
    if (all[row].months != 0 && rows.valid_bits(row, 1) != 0) {
      slice.refuse("an interval with months has no one length; give it in days or less");
    }
  }
  return keys;
}

Keys ArrowValues::import(const ArrowSlice& slice) {
  const std::string_view format = slice.schema.format;
  if (format == "u") return packed_strings<int32_t>(slice).as_text();
  if (format == "U") return packed_strings<int64_t>(slice).as_text();
  if (format == "z") return packed_strings<int32_t>(slice).as_binary();
  if (format == "Z") return packed_strings<int64_t>(slice).as_binary();
  if (format == "vu") return string_views<Form::kText>(slice, kDeclaredText);
  if (format == "vz") return string_views<Form::kBinary>(slice, kDeclaredBinary);
  if (format == "b") return booleans(slice);
  if (format.starts_with("w:")) {
    const size_t width = parameters_of<1>(format, {0})[0];
    return Keys::fixed(slice.buffer<char>(1) + slice.first * width, width, slice.size);
  }
  if (format.starts_with("d:")) {
    const auto [precision, scale, bits] = parameters_of<3>(format, {0, 0, 128});
    if (bits >= 8 && bits <= 256) return decimals(slice, bits / 8, scale);
  }
  if (format == "_pli128") return decimals(slice, 16, 0);  // Polars' Int128.
  if (format == "_plu128") return unsigned_128(slice);
  if (format == "tin") return intervals(slice);
  const std::optional keys = format.size() == 1 ? numbers(slice, format[0])
                             : format.size() >= 3 && format.front() == 't' ? times(slice, format)
                                                                           : std::nullopt;
  if (keys) return *keys;

  if (format == "e") slice.refuse(kHalfFloatRefusal);
  if (format == "+r") slice.refuse("decode the runs first, with pyarrow.compute.run_end_decode");
  slice.refuse(message("values of Arrow format '", format, "' are not keys; ",
                       format.starts_with('+') ? "flatten" : "cast",
                       " them to numbers, text or bytes"));
}

}  // namespace bloomline
