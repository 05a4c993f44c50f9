#include "bindings/python/arrow_decoder.h"

#include <algorithm>
#include <cstring>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "bindings/python/errors.h"
#include "bindings/python/gil.h"
#include "bindings/python/sources.h"
#include "bloomline/errors.h"
#include "bloomline/hashing.h"
#include "common/message.h"

namespace bloomline::python {
namespace {

template <class T>
const T* buffer(const Slice& slice, int64_t number) {
  return static_cast<const T*>(slice.array.buffers[number]);
}

Validity validity_of(const Slice& slice) {
  if (slice.array.null_count == 0) return {};
  return {buffer<uint8_t>(slice, 0), slice.first};
}

template <class IsValid>
std::vector<uint8_t> make_bitmap(size_t size, const IsValid& is_valid) {
  const ReleaseGil released({size});
  std::vector<uint8_t> bitmap((size + 7) / 8);
  for (size_t i = 0; i < size; ++i) bitmap[i / 8] |= (is_valid(i) ? 1 : 0) << i % 8;
  return bitmap;
}

template <class KeyAt>
void computed(const Slice& slice, const Consumer& consume, const KeyAt& key_at) {
  consume(Computed(slice.size, validity_of(slice), key_at).keys());
}

template <Number T>
void numbers(const Slice& slice, const Consumer& consume) {
  consume(validity_of(slice).apply_to(
      Keys::numbers(std::span(buffer<T>(slice, 1) + slice.first, slice.size))));
}

void booleans(const Slice& slice, const Consumer& consume) {
  const Validity bits{buffer<uint8_t>(slice, 1), slice.first};
  computed(slice, consume, [=](size_t i) { return bits[i] ? 1 : 0; });
}

void nulls(const Slice& slice, const Consumer& consume) {
  struct Nothing final : KeySource {
    [[nodiscard]] KeyKind kind() const override { return KeyKind::kNone; }
    void hash(size_t /*first*/, uint64_t /*seed*/,
              std::span<uint64_t> out) const noexcept override {
      std::ranges::fill(out, 0);
    }
  };
  consume(Keys(Nothing(), slice.size).with_validity(std::vector<uint8_t>((slice.size + 7) / 8)));
}

template <class Offset>
void packed_strings(const Slice& slice, const Consumer& consume) {
  const std::span offsets(buffer<Offset>(slice, 1) + slice.first, slice.size + 1);
  const std::span bytes(buffer<char>(slice, 2), std::max<Offset>(offsets.back(), 0));
  const Keys keys = without_gil({slice.size}, [&] { return Keys::packed(offsets, bytes); });
  consume(validity_of(slice).apply_to(keys));
}

void string_views(const Slice& slice, const Consumer& consume) {
  // A string of up to 12 bytes lies in the view itself, from `prefix` on.
  struct View {
    uint32_t size, prefix, buffer, offset;
  };
  const View* views = buffer<View>(slice, 1) + slice.first;
  const void* const* data = slice.array.buffers + 2;
  computed(slice, consume, [=](size_t i) {
    const View& view = views[i];
    return std::string_view(view.size <= sizeof(View) - offsetof(View, prefix)
                                ? reinterpret_cast<const char*>(&view) + offsetof(View, prefix)
                                : static_cast<const char*>(data[view.buffer]) + view.offset,
                            view.size);
  });
}

Decoder fixed_size_binary(size_t width) {
  return [width](const Slice& slice, const Consumer& consume) {
    const char* bytes = buffer<char>(slice, 1) + slice.first * width;
    computed(slice, consume, [=](size_t i) { return std::string_view(bytes + i * width, width); });
  };
}

std::vector<uint64_t> hashes_of(const Keys& values, uint64_t seed) {
  const ReleaseGil released({values.size()});
  std::vector<uint64_t> hashes(values.size());
  hash_keys(values, seed, hashes);
  return hashes;
}

// The keys that indices pick from a dictionary. `table` has the values' hashes, or is empty.
template <class Index>
class Lookup final : public KeySource {
 public:
  Lookup(std::span<const Index> indices, const Keys& values, std::span<const uint64_t> table)
      : indices_(indices), values_(values), table_(table) {}

  [[nodiscard]] KeyKind kind() const override { return kind_of(values_); }

  void hash(size_t first, uint64_t seed, std::span<uint64_t> hashes) const noexcept override {
    for (size_t i = 0; i < hashes.size(); ++i) {
      // NOLINTNEXTLINE(bugprone-signed-char-misuse): a negative index is meant to come out huge.
      const auto index = static_cast<uint64_t>(indices_[first + i]);
      if (index < table_.size()) {
        hashes[i] = table_[index];
      } else if (index < values_.size()) {
        hash_keys(values_, seed, hashes.subspan(i, 1), index);
      } else {
        hashes[i] = 0;  // The index of a null may be anything.
      }
    }
  }

 private:
  std::span<const Index> indices_;
  const Keys& values_;
  std::span<const uint64_t> table_;
};

template <class Index>
std::span<const Index> checked_indices(const Slice& slice, size_t value_count) {
  const std::span indices(buffer<Index>(slice, 1) + slice.first, slice.size);
  const Validity validity = validity_of(slice);
  const ReleaseGil released({slice.size});
  for (size_t i = 0; i < indices.size(); ++i) {
    if (static_cast<uint64_t>(indices[i]) >= value_count && validity[i]) {
      throw ArgumentError(message("the dictionary has ", value_count, " values, but row ", i,
                                  " has index ", +indices[i]));
    }
  }
  return indices;
}

template <class Index>
void look_up(const Slice& slice, const Keys& values, std::span<const uint64_t> table,
             const Consumer& consume) {
  const std::span indices = checked_indices<Index>(slice, values.size());
  Validity validity = validity_of(slice);
  std::vector<uint8_t> bitmap;
  if (values.has_validity()) {
    bitmap = make_bitmap(
        slice.size, [&](size_t i) { return validity[i] && values.valid_bits(indices[i], 1) != 0; });
    validity = {bitmap.data()};
  }
  consume(validity.apply_to(Keys(Lookup(indices, values, table), slice.size)));
}

// Decodes only the values that the rows pick, one at a time.
template <class Index>
void pick(const Slice& slice, const Slice& values, const Decoder& decode_values, uint64_t seed,
          const Consumer& consume) {
  const std::span indices = checked_indices<Index>(slice, values.size);
  const Validity validity = validity_of(slice);
  std::vector<uint64_t> hashes(slice.size);
  std::vector<uint8_t> bitmap((slice.size + 7) / 8);
  KeyKind kind = KeyKind::kNone;
  size_t row = 0;
  const Consumer take = [&](const Keys& value) {
    kind = combine(KeyType(ColumnType::of(kind)), kind_of(value)).kind();
    hash_keys(value, seed, std::span(hashes).subspan(row, 1));
    bitmap[row / 8] |= value.valid_bits(0, 1) << row % 8;
  };
  for (; row < slice.size; ++row) {
    if (validity[row]) decode_values({values.array, values.first + indices[row], 1}, take);
  }
  consume(Keys::hashed(hashes, seed, kind).with_validity(bitmap));
}

// The dictionary of a stream's latest chunks, which is hashed once if enough of them share it.
class SharedDictionary {
 public:
  /// Notes a chunk, and returns whether `keys` and `hashes` are those of its dictionary.
  bool serves(const Slice& slice, const Decoder& decode_values, uint64_t seed) {
    // Hashing this many values costs less than picking one, so no stream is slowed by much.
    constexpr size_t kValuesPerRow = 8;
    const ArrowArray& values = *slice.array.dictionary;
    if (!is_held(values)) {
      *this = {};
      owner_ = slice.owner;
      values_ = &values;
      return false;
    }
    rows_ += slice.size;
    if (hashes_.empty() && std::cmp_less_equal(values.length, kValuesPerRow * rows_)) {
      decode_values(Slice::whole(values), [&](const Keys& keys) {
        kind_ = kind_of(keys);
        if (keys.has_validity()) {
          validity_ =
              make_bitmap(keys.size(), [&](size_t i) { return keys.valid_bits(i, 1) != 0; });
        }
        hashes_ = hashes_of(keys, seed);
      });
    }
    return !hashes_.empty();
  }

  [[nodiscard]] std::span<const uint64_t> hashes() const { return hashes_; }
  [[nodiscard]] Keys keys(uint64_t seed) const {
    const Keys all = Keys::hashed(hashes_, seed, kind_);
    return validity_.empty() ? all : all.with_validity(validity_);
  }

 private:
  // Equal addresses mean equal values only because `owner_` keeps the memory from being reused.
  [[nodiscard]] bool is_held(const ArrowArray& values) const {
    const auto buffers = [](const ArrowArray& array) {
      return std::span(array.buffers, array.n_buffers);
    };
    return owner_ && values.length > 0 && values.n_children == 0 && values.dictionary == nullptr &&
           values.length == values_->length && values.offset == values_->offset &&
           std::ranges::equal(buffers(values), buffers(*values_));
  }

  Chunk owner_;
  const ArrowArray* values_ = nullptr;
  size_t rows_ = 0;
  std::vector<uint64_t> hashes_;
  std::vector<uint8_t> validity_;
  KeyKind kind_ = KeyKind::kNone;
};

template <class Index>
Decoder dictionary(const Decoder& decode_values, uint64_t seed) {
  // Decoding a dictionary reads all of it, and each of a column's many chunks may bring the same
  // large one. To decode one value alone costs about as much as to read this many.
  constexpr size_t kValuesPerPick = 256;
  return [=, shared = SharedDictionary()](const Slice& slice, const Consumer& consume) mutable {
    if (shared.serves(slice, decode_values, seed)) {
      return look_up<Index>(slice, shared.keys(seed), shared.hashes(), consume);
    }
    const Slice values = Slice::whole(*slice.array.dictionary);
    if (values.size == 0 || values.size > kValuesPerPick * slice.size) {
      return pick<Index>(slice, values, decode_values, seed, consume);
    }
    decode_values(values, [&](const Keys& keys) {
      const bool is_sparse = keys.size() > slice.size;  // Most would be hashed in vain.
      look_up<Index>(slice, keys, is_sparse ? std::vector<uint64_t>() : hashes_of(keys, seed),
                     consume);
    });
  };
}

// A record batch crosses the interface as a struct array.
Decoder only_column(const Decoder& decode_column) {
  return [=](const Slice& slice, const Consumer& consume) {
    const ArrowArray& child = *slice.array.children[0];
    const Validity rows = validity_of(slice);
    decode_column(
        {child, child.offset + slice.first, slice.size, slice.owner}, [&](const Keys& keys) {
          if (rows.bitmap == nullptr) return consume(keys);
          consume(keys.with_validity(make_bitmap(
              keys.size(), [&](size_t i) { return rows[i] && keys.valid_bits(i, 1) != 0; })));
        });
  };
}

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

[[noreturn]] void refuse(const ArrowSchema& schema, std::string_view reason) {
  const bool named = schema.name != nullptr && *schema.name != '\0';
  throw nb::type_error(
      message(named ? message("column '", schema.name, "': ") : "", reason).c_str());
}

// Returns `make(T{})` for the integer type of a format, and no decoder for any other format.
template <class Make>
Decoder for_integers(std::string_view format, const Make& make) {
  if (format == "c") return make(int8_t{});
  if (format == "s") return make(int16_t{});
  if (format == "i") return make(int32_t{});
  if (format == "l") return make(int64_t{});
  if (format == "C") return make(uint8_t{});
  if (format == "S") return make(uint16_t{});
  if (format == "I") return make(uint32_t{});
  if (format == "L") return make(uint64_t{});
  return nullptr;
}

Decoder plain_decoder(std::string_view format) {
  if (format == "n") return nulls;
  if (format == "b") return booleans;
  if (format == "f") return numbers<float>;
  if (format == "g") return numbers<double>;
  if (format == "u" || format == "z") return packed_strings<int32_t>;
  if (format == "U" || format == "Z") return packed_strings<int64_t>;
  if (format == "vu" || format == "vz") return string_views;
  if (format.starts_with("w:")) return fixed_size_binary(std::stoul(std::string(format.substr(2))));
  return for_integers(format, []<class T>(T /*type*/) -> Decoder { return numbers<T>; });
}

}  // namespace

Decoder make_decoder(const ArrowSchema& schema, uint64_t seed) {
  const std::string_view format = schema.format;
  // Libraries store one value differently: a UUID is 16 bytes in one, and text in the next.
  if (const auto name = extension_name(schema)) {
    refuse(schema, message("values of the extension type ", *name,
                           " are not keys; cast both sides to one type of number, text or bytes"));
  }
  if (format.starts_with('t')) refuse(schema, kTemporalRefusal);
  if (format.starts_with("d:")) refuse(schema, kDecimalRefusal);
  if (format == "e") refuse(schema, kHalfRefusal);
  if (format == "+r") refuse(schema, "decode the runs first, with pyarrow.compute.run_end_decode");
  if (format == "+s") {
    if (schema.n_children == 1) return only_column(make_decoder(*schema.children[0], seed));
    refuse(schema,
           message("the table has ", schema.n_children, " columns; select the one with the keys"));
  }
  Decoder decoder = schema.dictionary == nullptr
                        ? plain_decoder(format)
                        : for_integers(format, [&]<class Index>(Index /*type*/) {
                            return dictionary<Index>(make_decoder(*schema.dictionary, seed), seed);
                          });
  if (decoder) return decoder;
  refuse(schema,
         message("values of Arrow format '", format, "' are not keys; ",
                 format.starts_with('+') ? "flatten" : "cast", " them to numbers, text or bytes"));
}

}  // namespace bloomline::python
