// The structure of Arrow's data: tables, dictionaries, extension types and streams.
#include "bloomline/arrow.h"

#include <algorithm>
#include <cstring>
#include <list>
#include <string_view>
#include <system_error>
#include <utility>

#include "bloomline/message.h"
#include "common/arrow_values.h"

namespace bloomline {
namespace {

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

// Whether both are the same packed strings. Equal addresses tell that only while both are alive.
bool are_same_strings(const ArrowSlice& one, const ArrowSlice& other) {
  const std::string_view format = one.schema.format;
  return (format == "u" || format == "U" || format == "z" || format == "Z") &&
         &one.schema == &other.schema && one.array != nullptr && other.array != nullptr &&
         one.first == other.first && one.size == other.size &&
         std::equal(one.array->buffers, one.array->buffers + 3, other.array->buffers);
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

  Keys import(const ArrowSlice& slice) {
    if (std::string_view(slice.schema.format) != "+s") return column(slice);
    add_columns(slice);
    if (columns_.empty()) slice.refuse("the table has no columns; select those with the keys");
    return Keys::compound(columns_);
  }

 private:
  // A record batch crosses the interface as a struct array. A struct within it is flattened.
  void add_columns(const ArrowSlice& slice) {
    if (std::string_view(slice.schema.format) != "+s") {
      columns_.push_back(column(slice));
      return;
    }
    check_not_extension(slice);
    const size_t first_column = columns_.size();
    for (int64_t i = 0; i < slice.schema.n_children; ++i) {
      const ArrowSlice child = slice.child(i);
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
  static void check_not_row_labels(const ArrowSlice& slice) {
    const char* name = slice.schema.name;
    if (name != nullptr && std::string_view(name).starts_with("__index_level_")) {
      slice.refuse("the index of a pandas frame is no part of a key; select the key's columns");
    }
  }

  static void check_not_extension(const ArrowSlice& slice) {
    if (const auto name = extension_name(slice.schema)) {
      slice.refuse(message("values of the extension type ", *name,
                           " are not keys; cast both sides to one type of number, text or bytes"));
    }
  }

  Keys column(const ArrowSlice& slice) {
    const std::string_view format = slice.schema.format;
    if (format == "w:16" && extension_name(slice.schema) == "arrow.uuid") {
      return slice.with_nulls(values_.import(slice).as_uuids());
    }
    check_not_extension(slice);
    if (format == "n") return Keys::nulls(slice.size);
    const Keys keys = slice.with_nulls(values_.import(slice));
    if (slice.schema.dictionary == nullptr) return keys;

    const ArrowArray* entries = slice.array != nullptr ? slice.array->dictionary : nullptr;
    const Keys& indices = kept_.emplace_back(keys);
    return Keys::dictionary(indices,
                            dictionary(ArrowSlice::whole(*slice.schema.dictionary, entries)));
  }

  // Each of a column's many arrays may bring the same large dictionary. To check its offsets for
  // each would take quadratic time.
  const Keys& dictionary(const ArrowSlice& slice) {
    const size_t number = dictionaries_.size();
    const bool is_known = previous_ != nullptr && number < previous_->dictionaries_.size() &&
                          are_same_strings(slice, previous_->dictionaries_[number].slice);
    const Keys& keys =
        kept_.emplace_back(is_known ? previous_->dictionaries_[number].keys : column(slice));
    dictionaries_.push_back({slice, keys});
    return keys;
  }

  struct ImportedDictionary {
    ArrowSlice slice;
    Keys keys;
  };
  const Importer* previous_;  // Only for `import`.
  std::vector<ImportedDictionary> dictionaries_;

  // What the keys point to. In lists, since nothing may move.
  std::vector<Keys> columns_;
  std::list<Keys> kept_;
  std::list<std::vector<uint64_t>> bitmaps_;
  ArrowValues values_;
};

ArrowKeys::ArrowKeys(const ArrowSchema& schema, const ArrowArray& array)
    : ArrowKeys(schema, array, nullptr) {}

ArrowKeys::ArrowKeys(const ArrowSchema& schema, const ArrowArray& array, const ArrowKeys* previous)
    : importer_(
          std::make_unique<Importer>(previous != nullptr ? previous->importer_.get() : nullptr)),
      keys_(importer_->import(ArrowSlice::whole(schema, &array))) {}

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
