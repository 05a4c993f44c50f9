#include "bindings/python/object_input.h"

#include <algorithm>
#include <exception>
#include <memory>
#include <span>
#include <string_view>
#include <utility>

#include "bindings/python/errors.h"
#include "bindings/python/numpy_api.h"
#include "bindings/python/plain_keys.h"
#include "bloomline/message.h"
#include "bloomline/prefetch.h"

namespace bloomline::python {
namespace {

// Objects are read in runs of this many, whose values fit the cache. Ctrl-C acts between runs.
constexpr size_t kRunKeys = 2048;
// Long strings end a run early, so that thousands of long documents are not kept alive.
constexpr size_t kRunBytes = 4 << 20;
// How far ahead objects are prefetched: enough to hide the wait for memory.
constexpr size_t kObjectsAhead = 24;

// Starts to load an object's first two cache lines, which hold all of a short str.
void prefetch_object(const PyObject* object) {
  prefetch(object);
  prefetch(object, sizeof(Line));
}

// Gives objects to a feed. An object is hashed at once if `Feed::push` takes it. The others are
// collected as values, and go on a run at a time.
class ObjectReader {
 public:
  using ReadArray = void (*)(nb::handle, Feed&);

  ObjectReader(Feed& feed, ObjectRules rules, ReadArray read_array)
      : feed_(feed), rules_(rules), read_array_(read_array) {}

  /// Calls `push_all`, which pushes the objects, and then passes on the last run.
  template <class PushAll>
  void read(const PushAll& push_all) {
    try {
      push_all();
      end_run();
    } catch (const std::exception&) {
      if (rows_ && feed_.mode() == Feed::Mode::kStream) pass_on_keys_before_error();
      throw;
    }
  }

  /// `item` may be a borrowed reference: this reads it, or takes a reference, before any Python
  /// code can run and free it.
  [[gnu::always_inline]] void push(PyObject* item) {
    if (hashes_left_ > 0 && push_hash(item)) [[likely]] {
      --hashes_left_;
    } else {
      push_slowly(nb::borrow(item));
    }
  }

  /// A faster `push` for the str and bytes objects at the start of `items`. It stops at the first
  /// one that it cannot hash, and returns how many it took. It runs no Python code.
  size_t push_strings(std::span<PyObject* const> items) {
    if (hashes_left_ == 0 || !(PyBytes_CheckExact(items[0]) || PyUnicode_CheckExact(items[0]))) {
      return 0;
    }
    const std::span room = feed_.room_for_strings();
    const size_t most = std::min({room.size(), items.size(), hashes_left_});
    const uint64_t seed = feed_.target().seed.value_or(0);
    const PlainBytes plain_bytes = plain_bytes_;
    size_t count = 0;
    for (; count < most; ++count) {
      prefetch_object(items[std::min(count + kObjectsAhead, items.size() - 1)]);
      PyObject* item = items[count];
      std::string_view key;
      if (PyBytes_CheckExact(item)) {
        key = {PyBytes_AS_STRING(item), static_cast<size_t>(PyBytes_GET_SIZE(item))};
        if (!plain_bytes.includes({key})) break;
      } else if (PyUnicode_CheckExact(item) && PyUnicode_IS_COMPACT_ASCII(item)) {
        key = text_of(item);
      } else {
        break;
      }
      room[count] = spec::hash(key, seed);
    }
    feed_.take_hashes(count);
    hashes_left_ -= count;
    return count;
  }

 private:
  [[gnu::always_inline]] bool push_hash(PyObject* item) {
    return visit_plain_key(item, [&]<class T>(const T& key) {
      if constexpr (std::same_as<T, Binary>) {
        return plain_bytes_.includes(key) && feed_.push(key.bytes);
      } else if constexpr (std::same_as<T, Null>) {
        return feed_.push_null();
      } else if constexpr (std::same_as<T, Nan>) {
        return feed_.push_nan();
      } else if constexpr (std::same_as<T, Other>) {
        return false;
      } else {
        return feed_.push(key);
      }
    });
  }

  [[gnu::noinline]] void push_slowly(const nb::object& item) {
    hashes_left_ = 0;
    if (is_array(item)) {
      end_run();
      return read_array_(item, feed_);
    }
    if (!rows_) {
      check_signals();
      if (can_hash() && push_hash(item.ptr())) {
        hashes_left_ = kRunKeys;
        return;
      }
      rows_ = std::make_shared<ObjectRows>(rules_);
    }
    const size_t count = rows_->objects().size();
    with_error_prefix([&] { return message("at position ", feed_.position() + count, ": "); },
                      [&] { rows_->push(item); });
    if (count + 1 == kRunKeys || rows_->string_bytes() >= kRunBytes) end_run();
  }

  bool can_hash() {
    if (!feed_.start_pushing()) return false;
    plain_bytes_ = {feed_.type(), feed_.target().use};
    return !rules_.is_typed_text || (feed_.type().column(0).traits & trait::kTypedText) != 0;
  }

  [[nodiscard]] bool is_array(nb::handle item) const {
    return read_array_ != nullptr && !PyTuple_Check(item.ptr()) && !is_scalar(item.ptr()) &&
           nb::cast<bool>(input_helper("is_array")(item));
  }

  void end_run() {
    if (rows_) feed_.put_copy(ObjectRows::finish(rows_));
    rows_.reset();
  }

  // A stream cannot give its keys again, so the keys before a failure must not be dropped. They go
  // on one at a time, since the run may hold the bad key.
  void pass_on_keys_before_error() {
    for (const nb::object& key : rows_->objects()) feed_.put_copy(chunk_of_key(key, rules_));
  }

  Feed& feed_;
  ObjectRules rules_;
  ReadArray read_array_;
  PlainBytes plain_bytes_{{}, Batch::Use::kAdd};  // As of the last `can_hash`.
  size_t hashes_left_ = 0;  // Until the next check for signals. It is 0 while there are `rows_`.
  std::shared_ptr<ObjectRows> rows_;
};

// Python code may change a list whenever it runs, so each step looks the items up afresh.
void push_list_or_tuple(PyObject* sequence, ObjectReader& reader) {
  for (Py_ssize_t i = 0; i < Py_SIZE(sequence); ++i) {
    PyObject** items = PySequence_Fast_ITEMS(sequence);
    // `push_strings` never gets the last item, so that there is always one left for `push`.
    if (i + 1 < Py_SIZE(sequence)) {
      i += reader.push_strings({items + i, items + Py_SIZE(sequence) - 1});
    }
    prefetch_object(items[std::min<Py_ssize_t>(i + kObjectsAhead, Py_SIZE(sequence) - 1)]);
    reader.push(items[i]);
  }
}

void push_iterable(PyObject* iterable, ObjectReader& reader) {
  const nb::object iterator = checked(PyObject_GetIter(iterable));
  while (PyObject* next = PyIter_Next(iterator.ptr())) reader.push(nb::steal(next).ptr());
  if (PyErr_Occurred() != nullptr) throw nb::python_error();
}

template <class Push>
void push_elements(const NumpyColumn& column, const Push& push) {
  const Layout layout(as_array(column.array));
  const size_t size = column.size();
  const Validity validity = column.validity();
  for (size_t i = 0; i < size; ++i) {
    prefetch_object(load<PyObject*>(layout[std::min(i + kObjectsAhead, size - 1)]));
    auto* key = load<PyObject*>(layout[i]);
    push(key != nullptr && validity[i] ? key : Py_None);
  }
}

ObjectRules rules_for(const NumpyColumn& column) { return {column.is_exact, column.is_text}; }

}  // namespace

void read_iterable(nb::handle iterable, Feed& feed, void (*read_array)(nb::handle, Feed&)) {
  PyObject* object = iterable.ptr();
  ObjectReader reader(feed, {.is_exact = feed.target().is_exact()}, read_array);
  const bool is_indexed = PyList_CheckExact(object) || PyTuple_CheckExact(object);
  if (is_indexed) feed.expect(Py_SIZE(object));
  reader.read(
      [&] { is_indexed ? push_list_or_tuple(object, reader) : push_iterable(object, reader); });
}

void read_objects(const NumpyColumn& column, Feed& feed) {
  ObjectReader reader(feed, rules_for(column), nullptr);
  feed.expect(column.size());
  reader.read([&] { push_elements(column, [&](PyObject* key) { reader.push(key); }); });
}

Chunk chunk_of_objects(const NumpyColumn& column) {
  auto rows = std::make_shared<ObjectRows>(rules_for(column));
  push_elements(column, [&](PyObject* key) { rows->push(nb::borrow(key)); });
  return ObjectRows::finish(std::move(rows));
}

}  // namespace bloomline::python
