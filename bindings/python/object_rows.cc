#include "bindings/python/object_rows.h"

#include <utility>

#include "bindings/python/numpy_api.h"
#include "bloomline/errors.h"
#include "common/message.h"

namespace bloomline::python {
namespace {

// A row of a NumPy structured array.
bool is_record(PyObject* object) {
  return PyArray_IsScalar(object, Void) &&
         PyDataType_HASFIELDS(reinterpret_cast<PyVoidScalarObject*>(object)->descr);
}

bool is_missing(const Value& value) { return value.form == Form::kNull || value.is_nan(); }

}  // namespace

ObjectRows::ObjectRows(ObjectRules rules) : rules_(rules) { start_columns(1); }

void ObjectRows::push(nb::handle key) {
  PyObject* object = key.ptr();
  if (PyTuple_Check(object)) {
    push_tuple(key);
  } else if (!PyUnicode_Check(object) && !PyLong_Check(object) && is_record(object)) {
    return push(checked(PySequence_Tuple(object)));
  } else {
    const Cell cell = cell_of(key, columns_[0]->arena(), rules_.is_exact);
    if (columns_.size() == 1) {
      push_cell(*columns_[0], cell);
    } else {
      if (!is_missing(cell.value)) refuse_width(1);
      for (const auto& column : columns_) column->push_null();
    }
  }
  objects_.push_back(nb::borrow(key));
}

void ObjectRows::push_tuple(nb::handle parts) {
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
    push_cell(column, cell_of(PyTuple_GET_ITEM(parts.ptr(), i), column.arena(), rules_.is_exact));
  }
}

void ObjectRows::push_cell(ColumnBuffer& column, Cell cell) {
  if (cell.value.form == Form::kNull) return column.push_null();
  if (rules_.is_typed_text && cell.value.form == Form::kText) cell.type.traits |= trait::kTypedText;
  column.push(cell.type, cell.value);
  string_bytes_ += cell.value.bytes.size();
}

// The keys so far were all missing, and stay so.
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

Chunk ObjectRows::finish(std::shared_ptr<ObjectRows> rows) {
  return make_chunk(std::move(rows), [](const std::shared_ptr<ObjectRows>& owned) {
    if (owned->columns_.size() == 1) return owned->columns_[0]->keys();
    for (const auto& column : owned->columns_) owned->column_keys_.push_back(column->keys());
    return Keys::compound(owned->column_keys_);
  });
}

Chunk chunk_of_key(nb::handle key, ObjectRules rules) {
  auto rows = std::make_shared<ObjectRows>(rules);
  rows->push(key);
  return ObjectRows::finish(std::move(rows));
}

}  // namespace bloomline::python
