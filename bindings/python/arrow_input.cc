#include "bindings/python/arrow_input.h"

#include <string_view>
#include <utility>

#include "bloomline/arrow.h"
#include "bloomline/errors.h"

namespace bloomline::python {
namespace {

// The capsule stays the owner of its content.
template <class Structure>
Structure& open_capsule(nb::handle capsule, const char* name) {
  auto* content = static_cast<Structure*>(PyCapsule_GetPointer(capsule.ptr(), name));
  if (content == nullptr) throw nb::python_error();
  if (content->release == nullptr) throw ArgumentError("the Arrow data was consumed already");
  return *content;
}

Chunk read_array(const nb::object& capsules) {
  const auto& schema = open_capsule<ArrowSchema>(capsules[0], "arrow_schema");
  const auto& array = open_capsule<ArrowArray>(capsules[1], "arrow_array");
  ArrowKeys keys =
      without_gil({static_cast<size_t>(array.length)}, [&] { return ArrowKeys(schema, array); });
  return make_chunk(std::pair(capsules, std::move(keys)),
                    [](const auto& owned) { return owned.second.keys(); });
}

template <class Ask>
auto ask_stream(Work work, const Ask& ask) {
  try {
    return without_gil(work, ask);
  } catch (const Error&) {
    check_signals();  // If Ctrl-C made the stream fail, raise KeyboardInterrupt instead.
    throw;
  }
}

// These producers can be asked with the GIL held. Any other may wait for a disk, or for threads of
// its own that need the GIL.
bool has_all_arrays_ready(nb::handle producer) {
  const std::string_view name = Py_TYPE(producer.ptr())->tp_name;
  return name == "pyarrow.lib.ChunkedArray" || name == "pyarrow.lib.Table";
}

void read_stream(nb::handle producer, const std::function<void(Chunk)>& receive) {
  const nb::object capsule = producer.attr("__arrow_c_stream__")();
  auto& stream = open_capsule<ArrowArrayStream>(capsule, "arrow_array_stream");
  const bool is_quick = has_all_arrays_ready(producer);
  Work work;
  ArrowStreamReader reader = ask_stream(work, [&] { return ArrowStreamReader(stream); });
  while (Chunk chunk = ask_stream(work, [&] { return reader.next(); })) {
    if (is_quick) work = {chunk->size()};  // The next array is likely of the same size.
    receive(std::move(chunk));
  }
}

}  // namespace

void read_arrow(nb::handle object, const std::function<void(Chunk)>& receive) {
  const nb::object export_array = nb::getattr(object.type(), "__arrow_c_array__", nb::none());
  if (!export_array.is_none()) return receive(read_array(export_array(object)));
  read_stream(object, receive);
}

}  // namespace bloomline::python
