// Keys from any library with the Arrow C data interface, read in place.
//
//   filter.add(bloomline::ArrowKeys(schema, array));
//   bloomline::add_stream(filter, stream);
//
// A record batch or a struct array is a compound key.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "bloomline/arrow_abi.h"
#include "bloomline/errors.h"
#include "bloomline/keys.h"
#include "bloomline/options.h"

namespace bloomline {

/// A view of an Arrow array as keys. The array stays the caller's, and must outlive this.
class ArrowKeys {
 public:
  /// Throws `KeyKindError`, with the cast to make, for a type that is not for keys, and
  /// `ArgumentError` for string offsets or dictionary indices that are out of range.
  ArrowKeys(const ArrowSchema& schema, const ArrowArray& array);
  ArrowKeys(ArrowKeys&& other) noexcept;
  ArrowKeys& operator=(ArrowKeys&& other) noexcept;
  ~ArrowKeys();

  /// Throws as the constructor would for this type, so that an empty stream is refused too.
  static void check(const ArrowSchema& schema);

  [[nodiscard]] const Keys& keys() const { return keys_; }
  operator const Keys&() const { return keys_; }

 private:
  class Importer;
  friend class ArrowStreamReader;

  ArrowKeys(const ArrowSchema& schema, const ArrowArray& array, const ArrowKeys* previous);

  std::unique_ptr<Importer> importer_;  // Owns what `keys_` needs besides the array.
  Keys keys_;
};

/// Reads a stream one array at a time. The stream stays the caller's, to release.
class ArrowStreamReader {
 public:
  /// Both calls throw `Error` with the stream's own message if it fails, or as `ArrowKeys` does.
  explicit ArrowStreamReader(ArrowArrayStream& stream);

  /// The next array's keys, or null at the end. They stay valid as long as the pointer is kept.
  std::shared_ptr<const Keys> next();

 private:
  ArrowArrayStream& stream_;
  std::shared_ptr<ArrowSchema> schema_;
  std::shared_ptr<const ArrowKeys> previous_;  // Kept only if the next may share a dictionary.
};

/// Adds all keys of a stream to a filter or a set of any class. If the filter is overfilled, that
/// is thrown after all keys are in. After any other error, the arrays before it stay added.
template <class Holder>
void add_stream(Holder& holder, ArrowArrayStream& stream, const Options& options = {}) {
  ArrowStreamReader reader(stream);
  std::optional<OverfillError> overfill;
  while (const std::shared_ptr keys = reader.next()) {
    try {
      holder.add(*keys, options);
    } catch (const OverfillError& error) {
      overfill = error;
    }
  }
  if (overfill) throw OverfillError(*overfill);
}

/// A byte for each key of a stream: 1 if the filter or set contains it, and else 0.
template <class Holder>
std::vector<uint8_t> contains_stream(const Holder& holder, ArrowArrayStream& stream,
                                     const Options& options = {}) {
  ArrowStreamReader reader(stream);
  std::vector<uint8_t> hits;
  while (const std::shared_ptr keys = reader.next()) {
    hits.resize(hits.size() + keys->size());
    holder.contains(*keys, std::span(hits).last(keys->size()), options);
  }
  return hits;
}

}  // namespace bloomline
