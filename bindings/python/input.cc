#include "bindings/python/input.h"

#include <algorithm>
#include <cmath>
#include <exception>
#include <span>
#include <utility>

#include "bindings/python/arrow_input.h"
#include "bindings/python/errors.h"
#include "bindings/python/numpy_api.h"
#include "bindings/python/numpy_input.h"
#include "bindings/python/object_input.h"
#include "bindings/python/object_values.h"
#include "bloomline/message.h"

namespace bloomline::python {
namespace {

// About a second of work. Ctrl-C acts between batches, and a larger batch would be no faster.
constexpr size_t kMostBatchKeys = size_t{1} << 27;

// The fields of `Column` and of `Source` in bloomline/_inputs.py.
enum ColumnField { kData, kBitmap, kIsZoned, kIsText, kCategories };
enum SourceField { kForm, kContent, kIsInMemory, kShape };

nb::object field(nb::handle tuple, int number) {
  return nb::borrow(PyTuple_GET_ITEM(tuple.ptr(), number));
}

// A column is a NumPy array, an object with an Arrow interface, or a `Column`.
bool is_column_tuple(nb::handle column) { return PyTuple_Check(column.ptr()); }
bool is_arrow(nb::handle column) {
  return !is_column_tuple(column) && !PyArray_Check(column.ptr());
}
bool is_categorical(nb::handle column) {
  return is_column_tuple(column) && !field(column, kCategories).is_none();
}

NumpyColumn numpy_column(nb::handle column, bool is_exact) {
  if (!is_column_tuple(column)) return {.array = nb::borrow(column), .is_exact = is_exact};
  return {field(column, kData), field(column, kBitmap), nb::cast<bool>(field(column, kIsZoned)),
          nb::cast<bool>(field(column, kIsText)), is_exact};
}

// The columns of a table, with the chunks that own their memory.
struct Parts {
  std::vector<Chunk> chunks;
  std::vector<Keys> columns;

  [[nodiscard]] Keys joined() const {
    return columns.size() == 1 ? columns[0] : Keys::compound(columns);
  }
};

Chunk with_categories(const Chunk& codes, const Chunk& categories) {
  Parts parts{{codes, categories}, {}};
  const ReleaseGil released({codes->size()});
  for (const Keys& values : categories->columns()) {
    parts.columns.push_back(Keys::dictionary(*codes, values));
  }
  return make_chunk(std::move(parts), std::mem_fn(&Parts::joined));
}

// All rows of a column as one chunk. An Arrow column must consist of at most one array.
Chunk chunk_of_column(nb::handle column, bool is_exact) {
  if (is_arrow(column)) {
    Chunk only = std::make_shared<Keys>(Keys::nulls(0));
    read_arrow(column, [&](Chunk chunk) {
      if (chunk->size() > 0) only = std::move(chunk);
    });
    return only;
  }
  const NumpyColumn numpy = numpy_column(column, is_exact);
  Chunk chunk =
      numpy.holds_objects() ? chunk_of_objects(numpy) : chunk_of_array(numpy, 0, numpy.size());
  if (!is_categorical(column)) return chunk;
  return with_categories(chunk, chunk_of_column(field(column, kCategories), is_exact));
}

void read_column(nb::handle column, Feed& feed) {
  const bool is_exact = feed.target().is_exact();
  if (is_arrow(column)) {
    return read_arrow(column, [&](Chunk chunk) { feed.put_view(std::move(chunk)); });
  }
  if (is_categorical(column)) return feed.put_view(chunk_of_column(column, is_exact));
  const NumpyColumn numpy = numpy_column(column, is_exact);
  if (numpy.holds_objects()) return read_objects(numpy, feed);
  const size_t size = numpy.size();
  size_t first = 0;
  do {  // Runs for an empty array too, so that a wrong dtype is always refused.
    feed.put_view(chunk_of_array(numpy, first, std::min(kMostBatchKeys, size - first)));
  } while ((first += kMostBatchKeys) < size);
}

// A piece is some rows of a table, as a list of columns.
void read_piece(nb::handle piece, Feed& feed) {
  const bool is_exact = feed.target().is_exact();
  Parts parts;
  bool is_view = true;
  for (const nb::handle column : piece) {
    const auto where = [&] { return message("column ", parts.chunks.size() + 1, ": "); };
    const Chunk chunk = with_error_prefix(where, [&] { return chunk_of_column(column, is_exact); });
    is_view = is_view && (is_arrow(column) || !numpy_column(column, is_exact).holds_objects());
    parts.chunks.push_back(chunk);
    parts.columns.insert(parts.columns.end(), chunk->columns().begin(), chunk->columns().end());
  }
  const Chunk table = make_chunk(std::move(parts), std::mem_fn(&Parts::joined));
  return is_view ? feed.put_view(table) : feed.put_copy(table);
}

// Whether this is a list or a tuple that starts with a key, and not with a whole array or stream.
bool is_list_of_keys(PyObject* object) {
  if (!PyList_CheckExact(object) && !PyTuple_CheckExact(object)) return false;
  if (Py_SIZE(object) == 0) return true;
  PyObject* first = PySequence_Fast_GET_ITEM(object, 0);
  return PyTuple_Check(first) || is_scalar(first);
}

// Whether a tuple looks like one compound key of the held type, as in `pairs.add((1, 2))`. Such a
// call reads the tuple as a batch of single values, which the caller cannot have meant.
bool is_mistaken_tuple(nb::handle items, const KeyType& held) {
  const size_t count = held.columns().size();
  if (count < 2 || !PyTuple_Check(items.ptr()) || nb::len(items) != count) return false;
  return std::ranges::any_of(
      std::span(PySequence_Fast_ITEMS(items.ptr()), count), [](PyObject* item) {
        const bool is_nan = PyFloat_Check(item) && std::isnan(PyFloat_AS_DOUBLE(item));
        return is_scalar(item) && item != Py_None && !is_nan && !PyArray_IsScalar(item, Void);
      });
}

}  // namespace

void HeldKeys::pass_on(const Target& target, const Consumer& consume) const {
  if (keys_.size() == 1) return with_error_position(0, [&] { consume(keys_[0]); });
  Feed feed(target, Feed::Mode::kInMemory, [&](const Chunk& chunk) { consume(*chunk); });
  for (const Chunk& chunk : chunks_) feed.put_view(chunk);
  feed.finish();
}

Input::Input(nb::handle keys, const char* reader) : data_(nb::borrow(keys)) {
  PyObject* object = keys.ptr();
  if (is_list_of_keys(object)) return;
  if (PyArray_CheckExact(object) && !PyDataType_HASFIELDS(PyArray_DESCR(as_array(keys)))) {
    form_ = Form::kColumn;
    const npy_intp* sizes = PyArray_DIMS(as_array(keys));
    shape_.emplace(sizes, sizes + PyArray_NDIM(as_array(keys)));
    return;
  }
  if (is_scalar(object)) {
    form_ = Form::kOneKey;
    return;
  }
  const nb::object source = input_helper(reader)(keys);
  form_ = static_cast<Form>(nb::cast<int>(field(source, kForm)));
  data_ = field(source, kContent);
  is_in_memory_ = nb::cast<bool>(field(source, kIsInMemory));
  if (const nb::object shape = field(source, kShape); !shape.is_none()) {
    shape_.emplace();
    for (const nb::handle size : shape) shape_->push_back(nb::cast<Py_ssize_t>(size));
  }
}

void Input::read(const Target& target, const Consumer& consume) const {
  if (is_in_memory_ && target.use == Batch::Use::kAdd) {
    return read_all(target).pass_on(target, consume);
  }
  read_as_it_comes(target, [&](const Chunk& chunk) { consume(*chunk); });
}

void Input::read_for_set(const KeyType& held, Batch::Use use,
                         const NanQueue::Consumer& consume) const {
  NanQueue queue(held, use, consume);
  try {
    read_chunks(held, [&](const Chunk& chunk) { queue.put(chunk); });
  } catch (const std::exception&) {
    if (use == Batch::Use::kAdd) queue.finish();
    throw;
  }
  queue.finish();
}

void Input::read_as_it_comes(const Target& target,
                             const std::function<void(const Chunk&)>& receive) const {
  Feed feed(target, is_in_memory_ ? Feed::Mode::kInMemory : Feed::Mode::kStream, receive);
  try {
    read(feed);
  } catch (const std::exception&) {
    if (!is_in_memory_) feed.finish();
    throw;
  }
  feed.finish();
}

HeldKeys Input::read_all(const Target& target) const {
  HeldKeys held;
  Feed feed(target, Feed::Mode::kKept, [&](const Chunk& chunk) { held.push_back(chunk); });
  read(feed);
  feed.finish();
  return held;
}

void Input::read(Feed& feed) const {
  switch (form_) {
    case Form::kOneKey:
      return feed.put_copy(chunk_of_key(data_, {.is_exact = feed.target().is_exact()}));
    case Form::kItems:
      if (is_mistaken_tuple(data_, feed.type())) {
        throw KeyKindError(message("the keys held are ", to_string(feed.type()),
                                   ", but a tuple that is passed as the keys is a batch of single "
                                   "values; for one compound key, pass [key] or use `in`"));
      }
      return read_iterable(data_, feed, [](nb::handle array, Feed& to) { Input(array).read(to); });
    case Form::kColumn:
      return read_column(data_, feed);
    case Form::kPieces:
      for (const nb::handle piece : data_) read_piece(piece, feed);
  }
}

}  // namespace bloomline::python
