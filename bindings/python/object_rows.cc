#include "bindings/python/object_rows.h"

#include <algorithm>
#include <functional>
#include <optional>
#include <utility>

#include "bindings/python/numpy_api.h"
#include "bindings/python/plain_keys.h"
#include "bloomline/errors.h"
#include "bloomline/message.h"

namespace bloomline::python {
namespace {

// A row of a NumPy structured array.
bool is_record(PyObject* object) {
  return PyArray_IsScalar(object, Void) &&
         PyDataType_HASFIELDS(reinterpret_cast<PyVoidScalarObject*>(object)->descr);
}

// A copy of a tuple, with one part replaced.
nb::object with_part(nb::handle tuple, size_t number, nb::handle part) {
  const Py_ssize_t size = PyTuple_GET_SIZE(tuple.ptr());
  nb::object copy = checked(PyTuple_New(size));
  for (Py_ssize_t i = 0; i < size; ++i) {
    PyObject* item = std::cmp_equal(i, number) ? part.ptr() : PyTuple_GET_ITEM(tuple.ptr(), i);
    PyTuple_SET_ITEM(copy.ptr(), i, Py_NewRef(item));
  }
  return copy;
}

bool is_missing(const Value& value) { return value.form == Form::kNull || value.is_nan(); }

}  // namespace

void ObjectRows::push(nb::handle key) {
  if (columns_.empty()) {
    if (push_str_or_int(key.ptr())) return objects_.push_back(nb::borrow(key));
    const std::vector earlier = std::exchange(objects_, {});
    texts_ = {};
    integers_ = {};
    string_bytes_ = 0;
    start_columns(1);
    for (const nb::object& object : earlier) push_any(object);
  }
  push_any(nb::borrow(key));
}

bool ObjectRows::push_str_or_int(PyObject* key) {
  if (PyUnicode_CheckExact(key) && integers_.empty()) {
    const std::string_view text = text_of(key);
    texts_.resize(objects_.size());  // Leaves a slot for each None before this key.
    texts_.push_back(text);
    string_bytes_ += text.size();
    return true;
  }
  const std::optional integer = PyLong_CheckExact(key) ? signed_of(key) : std::nullopt;
  if (!integer || !texts_.empty()) return key == Py_None;
  integers_.resize(objects_.size());
  integers_.push_back(*integer);
  return true;
}

void ObjectRows::push_any(nb::object key) {
  PyObject* object = key.ptr();
  if (PyTuple_Check(object)) {
    push_tuple(key);
  } else if (!PyUnicode_Check(object) && !PyLong_Check(object) && is_record(object)) {
    return push_any(checked(PySequence_Tuple(object)));
  } else {
    nb::object copy;
    const Cell cell = cell_of(key, columns_[0]->arena(), rules_.is_exact, copy);
    if (copy.is_valid()) key = std::move(copy);
    if (columns_.size() == 1) {
      push_cell(*columns_[0], cell);
    } else {
      if (!is_missing(cell.value)) refuse_width(1);
      for (const auto& column : columns_) column->push_null();
    }
  }
  objects_.push_back(std::move(key));
}

void ObjectRows::push_tuple(nb::object& parts) {
  const size_t count = PyTuple_GET_SIZE(parts.ptr());
  if (count == 0 || count > KeyType::kMostColumns) {
    throw KeyKindError(message("a compound key has from 1 to ", KeyType::kMostColumns,
                               " parts, but a tuple has ", count));
  }
  if (count != columns_.size()) {
    const ColumnType first = columns_[0]->type();
    if (columns_.size() > 1 || (first.family != Family::kNone && !first.is_only_nan())) {
      refuse_width(count);
    }
    start_columns(count);
  }
  for (size_t i = 0; i < count; ++i) {
    ColumnBuffer& column = *columns_[i];
    const nb::handle part = PyTuple_GET_ITEM(parts.ptr(), i);
    nb::object copy;
    push_cell(column, cell_of(part, column.arena(), rules_.is_exact, copy));
    if (copy.is_valid()) parts = with_part(parts, i, copy);
  }
}

void ObjectRows::push_cell(ColumnBuffer& column, const Cell& cell) {
  if (cell.value.form == Form::kNull) return column.push_null();
  ColumnType type = cell.type;
  if (rules_.is_typed_text && cell.value.form == Form::kText) type.traits |= trait::kTypedText;
  column.push(type, cell.value);
  string_bytes_ += cell.value.bytes.size();
}

// Makes `count` empty columns. Any keys so far were None or NaN, so they become rows of nulls.
void ObjectRows::start_columns(size_t count) {
  columns_.resize(count);
  for (auto& column : columns_) {
    column = std::make_unique_for_overwrite<ColumnBuffer>();
    for (size_t i = 0; i < objects_.size(); ++i) column->push_null();
  }
}

void ObjectRows::refuse_width(size_t count) const {
  throw KeyKindError(message("a key has ", count, count == 1 ? " part" : " parts",
                             ", but those before it have ", columns_.size(),
                             "; give all keys the same parts, with None for a missing one"));
}

Keys ObjectRows::str_or_int_keys() {
  const size_t size = objects_.size();
  Keys all = Keys::nulls(size);
  if (!integers_.empty()) {
    integers_.resize(size);
    all = integers_;
  } else if (!texts_.empty()) {
    const auto text_at = [texts = texts_.data()](size_t row, Arena& /*arena*/) {
      return Value::string(Form::kText, texts[row]);
    };
    text_column_ = std::make_unique<ComputedColumn<decltype(text_at)>>(
        rules_.is_typed_text ? kDeclaredText : kDeclaredBytes, text_at);
    all = Keys(*text_column_, size);
  } else {
    return all;
  }
  if (std::ranges::none_of(objects_, &nb::object::is_none)) return all;
  validity_.assign((size + 7) / 8, 0);
  for (size_t i = 0; i < size; ++i) validity_[i / 8] |= (objects_[i].is_none() ? 0 : 1) << i % 8;
  return all.with_validity(validity_);
}

Keys ObjectRows::keys() {
  if (columns_.empty()) return str_or_int_keys();
  if (columns_.size() == 1) return columns_[0]->keys();
  for (const auto& column : columns_) column_keys_.push_back(column->keys());
  return Keys::compound(column_keys_);
}

Chunk ObjectRows::finish(std::shared_ptr<ObjectRows> rows) {
  return make_chunk(std::move(rows), std::mem_fn(&ObjectRows::keys));
}

Chunk chunk_of_key(nb::handle key, ObjectRules rules) {
  auto rows = std::make_shared<ObjectRows>(rules);
  rows->push(key);
  return ObjectRows::finish(std::move(rows));
}

}  // namespace bloomline::python
