// Python objects, collected as columns of values.
#pragma once

#include <nanobind/nanobind.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include "bindings/python/chunk.h"
#include "bindings/python/gil.h"
#include "bindings/python/object_values.h"
#include "bloomline/columns.h"

namespace bloomline::python {

/// How objects are read.
struct ObjectRules {
  /// Whether the keys are for exact answers, so that none may be rounded.
  bool is_exact = false;
  /// Whether the objects come from a column whose type is text.
  bool is_typed_text = false;
};

/// Each object is one key, and a tuple is a compound key. The objects are kept alive.
class ObjectRows {
 public:
  explicit ObjectRows(ObjectRules rules) : rules_(rules) {}

  /// After an error, only `objects()` may be called.
  void push(nb::handle key);

  /// The keys as they were when pushed, even if a stream has since refilled a `bytearray`.
  [[nodiscard]] const std::vector<nb::object>& objects() const { return objects_; }
  /// The length of all strings.
  [[nodiscard]] size_t string_bytes() const { return string_bytes_; }

  /// The keys. Nothing may be pushed afterwards.
  static Chunk finish(std::shared_ptr<ObjectRows> rows);

 private:
  bool push_str_or_int(PyObject* key);
  Keys str_or_int_keys();
  Keys keys();
  void push_any(nb::object key);
  void push_tuple(nb::object& parts);
  void push_cell(ColumnBuffer& column, const Cell& cell);
  void start_columns(size_t count);
  [[noreturn]] void refuse_width(size_t count) const;

  ObjectRules rules_;
  std::vector<nb::object> objects_;
  size_t string_bytes_ = 0;

  // While all objects but None are str, or all are int, one of these two has the values. That takes
  // half the memory and time of `columns_`, which has them otherwise.
  std::vector<std::string_view> texts_;
  std::vector<int64_t> integers_;
  std::vector<uint8_t> validity_;
  std::unique_ptr<Column> text_column_;

  std::vector<std::unique_ptr<ColumnBuffer>> columns_;
  std::vector<Keys> column_keys_;
};

/// A chunk of one key.
Chunk chunk_of_key(nb::handle key, ObjectRules rules);

}  // namespace bloomline::python
