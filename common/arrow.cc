#include "bloomline/arrow.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <chrono>
#include <cstring>
#include <list>
#include <string_view>
#include <system_error>
#include <utility>

#include "bloomline/columns.h"
#include "bloomline/decimal_column.h"
#include "bloomline/message.h"
#include "bloomline/parallel.h"

namespace bloomline {
namespace {

using namespace std::chrono_literals;

// The rows `[first, first + size)` of an array's buffers: `first` includes the array's offset.
struct Slice {
  const ArrowSchema& schema;
  const ArrowArray* array;  // Null where only the type is checked.
  size_t first = 0;
  size_t size = 0;

  static Slice whole(const ArrowSchema& schema, const ArrowArray* array) {
    if (array == nullptr || array->length == 0) return {schema, nullptr};
    return {schema, array, static_cast<size_t>(array->offset), static_cast<size_t>(array->length)};
  }

  [[nodiscard]] Slice child(size_t number) const {
    if (array == nullptr) return {*schema.children[number], nullptr};
    const ArrowArray* child = array->children[number];
    return {*schema.children[number], child, child->offset + first, size};
  }

  template <class T>
  [[nodiscard]] const T* buffer(size_t number) const {
    return array != nullptr ? static_cast<const T*>(array->buffers[number]) : nullptr;
  }

  template <class T>
  [[nodiscard]] std::span<const T> elements() const {
    return {buffer<T>(1) + first, size};
  }

  [[nodiscard]] Keys with_nulls(const Keys& keys) const {
    if (array == nullptr || array->null_count == 0 || array->buffers[0] == nullptr) return keys;
    return keys.with_validity({buffer<uint8_t>(0), divide_up(first + size, 8)}, first);
  }

  [[noreturn]] void refuse(std::string_view reason) const {
    const bool named = schema.name != nullptr && *schema.name != '\0';
    throw KeyKindError(message(named ? message("column '", schema.name, "': ") : "", reason));
  }
};

// Metadata is a count and then that many pairs of strings, each after its length, all as int32.
std::optional<std::string_view> extension_name(const ArrowSchema& schema) {
  const char* next = schema.metadata;
  if (next == nullptr) return std::nullopt;
  const auto read_size = [&] {
    uint32_t size = 0;
    std::memcpy(&size, std::exchange(next, next + sizeof size), sizeof size);
    return size;
  };
  const auto read_string = [&] {
    const size_t size = read_size();
    return std::string_view(std::exchange(next, next + size), size);
  };
  for (uint32_t pairs = read_size(); pairs > 0; --pairs) {
    const std::string_view key = read_string();
    const std::string_view value = read_string();
    if (key == "ARROW:extension:name") return value;
  }
  return std::nullopt;
}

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
Keys packed_strings(const Slice& slice) {
  const std::span offsets(slice.buffer<Offset>(1) + slice.first,
                          slice.size > 0 ? slice.size + 1 : 0);
  const size_t bytes = offsets.empty() ? 0 : std::max<Offset>(offsets.back(), 0);
  return Keys::packed(offsets, {slice.buffer<char>(2), bytes});
}

// Whether both are the same packed strings. Equal addresses tell that only while both are alive.
bool are_same_strings(const Slice& one, const Slice& other) {
  const std::string_view format = one.schema.format;
  return (format == "u" || format == "U" || format == "z" || format == "Z") &&
         &one.schema == &other.schema && one.array != nullptr && other.array != nullptr &&
         one.first == other.first && one.size == other.size &&
         std::equal(one.array->buffers, one.array->buffers + 3, other.array->buffers);
}

std::optional<Keys> numbers(const Slice& slice, char format) {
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
std::optional<Keys> times(const Slice& slice, std::string_view format) {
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

// A structure that a stream fills in, and that is then ours to release.
template <class Structure>
struct Owned : Structure {
  Owned() : Structure{} {}
  Owned(const Owned&) = delete;
  Owned& operator=(const Owned&) = delete;
  ~Owned() {
    if (this->release != nullptr) this->release(this);
  }
};

void check_stream(ArrowArrayStream& stream, int code) {
  if (code == 0) return;
  const char* reason = stream.get_last_error(&stream);
  throw Error(message("the Arrow stream failed: ",
                      reason != nullptr ? reason : std::generic_category().message(code)));
}

}  // namespace

class ArrowKeys::Importer {
 public:
  /// `previous` is that of the stream's last array, which must still be alive.
  explicit Importer(const Importer* previous = nullptr) : previous_(previous) {}

  [[nodiscard]] bool has_dictionaries() const { return !dictionaries_.empty(); }

  Keys import(const Slice& slice) {
    if (std::string_view(slice.schema.format) != "+s") return column(slice);
    add_columns(slice);
    if (columns_.empty()) slice.refuse("the table has no columns; select those with the keys");
    return Keys::compound(columns_);
  }

 private:
  // A record batch crosses the interface as a struct array. A struct within it is flattened.
  void add_columns(const Slice& slice) {
    if (std::string_view(slice.schema.format) != "+s") {
      columns_.push_back(column(slice));
      return;
    }
    check_not_extension(slice);
    const size_t first_column = columns_.size();
    for (int64_t i = 0; i < slice.schema.n_children; ++i) {
      const Slice child = slice.child(i);
      if (slice.schema.n_children > 1) check_not_row_labels(child);
      add_columns(child);
    }

    // Where the struct itself is null, its fields may hold anything.
    const Keys rows = slice.with_nulls(Keys::fixed(nullptr, 0, slice.size));
    if (!rows.has_validity()) return;
    for (Keys& field : std::span(columns_).subspan(first_column)) {
      std::vector<uint64_t>& bitmap = bitmaps_.emplace_back();
      for (size_t first = 0; first < slice.size; first += 64) {
        const size_t count = std::min<size_t>(64, slice.size - first);
        bitmap.push_back(rows.valid_bits(first, count) & field.valid_bits(first, count));
      }
      field = field.with_validity({reinterpret_cast<uint8_t*>(bitmap.data()), 8 * bitmap.size()});
    }
  }

  // pandas adds such a column to a table, or to a Parquet file, without being asked.
  static void check_not_row_labels(const Slice& slice) {
    const char* name = slice.schema.name;
    if (name != nullptr && std::string_view(name).starts_with("__index_level_")) {
      slice.refuse("the index of a pandas frame is no part of a key; select the key's columns");
    }
  }

  static void check_not_extension(const Slice& slice) {
    if (const auto name = extension_name(slice.schema)) {
      slice.refuse(message("values of the extension type ", *name,
                           " are not keys; cast both sides to one type of number, text or bytes"));
    }
  }

  Keys column(const Slice& slice) {
    const std::string_view format = slice.schema.format;
    if (format == "w:16" && extension_name(slice.schema) == "arrow.uuid") {
      return slice.with_nulls(values(slice, format).as_uuids());
    }
    check_not_extension(slice);
    if (format == "n") return Keys::nulls(slice.size);
    const Keys keys = slice.with_nulls(values(slice, format));
    if (slice.schema.dictionary == nullptr) return keys;

    const ArrowArray* entries = slice.array != nullptr ? slice.array->dictionary : nullptr;
    const Keys& indices = kept_.emplace_back(keys);
    return Keys::dictionary(indices, dictionary(Slice::whole(*slice.schema.dictionary, entries)));
  }

  // Each of a column's many arrays may bring the same large dictionary. To check its offsets for
  // each would take quadratic time.
  const Keys& dictionary(const Slice& slice) {
    const size_t number = dictionaries_.size();
    const bool is_known = previous_ != nullptr && number < previous_->dictionaries_.size() &&
                          are_same_strings(slice, previous_->dictionaries_[number].slice);
    const Keys& keys =
        kept_.emplace_back(is_known ? previous_->dictionaries_[number].keys : column(slice));
    dictionaries_.push_back({slice, keys});
    return keys;
  }

  // The column without its nulls.
  Keys values(const Slice& slice, std::string_view format) {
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

  template <class ValueAt>
  Keys computed(const Slice& slice, Declaration declaration, const ValueAt& value_at) {
    computed_.push_back(std::make_unique<ComputedColumn<ValueAt>>(declaration, value_at));
    return {*computed_.back(), slice.size};
  }

  Keys booleans(const Slice& slice) {
    return computed(slice, kDeclaredIntegers,
                    [bits = slice.buffer<uint8_t>(1), first = slice.first](size_t row, Arena&) {
                      return Value::number(bits[(first + row) / 8] >> (first + row) % 8 & 1);
                    });
  }

  template <Form kForm>
  Keys string_views(const Slice& slice, Declaration declaration) {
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

  Keys decimals(const Slice& slice, size_t width, int32_t scale) {
    const FixedStrings unscaled{slice.buffer<char>(1) + slice.first * width, width};
    computed_.push_back(std::make_unique<DecimalColumn>(unscaled, scale));
    return {*computed_.back(), slice.size};
  }

  // Polars' UInt128.
  Keys unsigned_128(const Slice& slice) {
    const FixedStrings integers{slice.buffer<char>(1) + slice.first * 16, 16};
    return computed(slice, kDeclaredDecimals, [=](size_t row, Arena& arena) {
      std::array<char, 32> wider{};  // So that the top bit is no sign.
      integers[row].copy(wider.data(), integers.width);
      return Value::decimal({wider.data(), wider.size()}, 0, arena);
    });
  }

  // DuckDB and Spark give durations in this form.
  Keys intervals(const Slice& slice) {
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

  struct ImportedDictionary {
    Slice slice;
    Keys keys;
  };
  const Importer* previous_;  // Only for `import`.
  std::vector<ImportedDictionary> dictionaries_;

  // What the keys point to. In lists, since nothing may move.
  std::vector<Keys> columns_;
  std::list<Keys> kept_;
  std::list<std::vector<uint64_t>> bitmaps_;
  std::vector<std::unique_ptr<Column>> computed_;
};

ArrowKeys::ArrowKeys(const ArrowSchema& schema, const ArrowArray& array)
    : ArrowKeys(schema, array, nullptr) {}

ArrowKeys::ArrowKeys(const ArrowSchema& schema, const ArrowArray& array, const ArrowKeys* previous)
    : importer_(
          std::make_unique<Importer>(previous != nullptr ? previous->importer_.get() : nullptr)),
      keys_(importer_->import(Slice::whole(schema, &array))) {}

ArrowKeys::ArrowKeys(ArrowKeys&& other) noexcept = default;
ArrowKeys& ArrowKeys::operator=(ArrowKeys&& other) noexcept = default;
ArrowKeys::~ArrowKeys() = default;

void ArrowKeys::check(const ArrowSchema& schema) { Importer().import({schema, nullptr}); }

ArrowStreamReader::ArrowStreamReader(ArrowArrayStream& stream)
    : stream_(stream), schema_(std::make_shared<Owned<ArrowSchema>>()) {
  check_stream(stream_, stream_.get_schema(&stream_, schema_.get()));
  ArrowKeys::check(*schema_);
}

std::shared_ptr<const Keys> ArrowStreamReader::next() {
  struct Chunk {
    Owned<ArrowArray> array;
    std::optional<ArrowKeys> keys;
  };
  const auto chunk = std::make_shared<Chunk>();
  check_stream(stream_, stream_.get_next(&stream_, &chunk->array));
  if (chunk->array.release == nullptr) return nullptr;
  const ArrowKeys& keys = chunk->keys.emplace(ArrowKeys(*schema_, chunk->array, previous_.get()));
  if (keys.importer_->has_dictionaries()) previous_ = {chunk, &keys};
  return {chunk, &keys.keys()};
}

}  // namespace bloomline
