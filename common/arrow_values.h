// The values of one flat Arrow array as keys, by the array's format string.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "bloomline/arrow_abi.h"
#include "bloomline/errors.h"
#include "bloomline/keys.h"
#include "bloomline/message.h"
#include "bloomline/parallel.h"

namespace bloomline {

/// The rows `[first, first + size)` of an array's buffers: `first` includes the array's offset.
struct ArrowSlice {
  const ArrowSchema& schema;
  const ArrowArray* array;  // Null where only the type is checked.
  size_t first = 0;
  size_t size = 0;

  static ArrowSlice whole(const ArrowSchema& schema, const ArrowArray* array) {
    if (array == nullptr || array->length == 0) return {schema, nullptr};
    return {schema, array, static_cast<size_t>(array->offset), static_cast<size_t>(array->length)};
  }

  [[nodiscard]] ArrowSlice child(size_t number) const {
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

/// Owns the columns that convert values as they are read, such as those of decimals.
class ArrowValues {
 public:
  /// The values without regard to nulls, or for a dictionary its indices. The result is good for as
  /// long as this object and the array are. Throws `KeyKindError` for a format that is not for
  /// keys.
  Keys import(const ArrowSlice& slice);

 private:
  template <class ValueAt>
  Keys computed(const ArrowSlice& slice, Declaration declaration, const ValueAt& value_at);
  Keys booleans(const ArrowSlice& slice);
  template <Form kForm>
  Keys string_views(const ArrowSlice& slice, Declaration declaration);
  Keys decimals(const ArrowSlice& slice, size_t width, int32_t scale);
  Keys unsigned_128(const ArrowSlice& slice);
  Keys intervals(const ArrowSlice& slice);

  std::vector<std::unique_ptr<Column>> computed_;
};

}  // namespace bloomline
