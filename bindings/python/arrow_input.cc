#include "bindings/python/arrow_input.h"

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

// The producer may wait for a disk, or for threads of its own that need the GIL.
template <class Ask>
auto ask_stream(const Ask& ask) {
  try {
    return without_gil({}, ask);
  } catch (const Error&) {
    check_signals();  // Ctrl-C may be what made it fail.
    throw;
  }
}

void read_stream(const nb::object& capsule, const std::function<void(Chunk)>& receive) {
  auto& stream = open_capsule<ArrowArrayStream>(capsule, "arrow_array_stream");
  ArrowStreamReader reader = ask_stream([&] { return ArrowStreamReader(stream); });
  while (Chunk chunk = ask_stream([&] { return reader.next(); })) receive(std::move(chunk));
}

}  // namespace

void read_arrow(nb::handle object, const std::function<void(Chunk)>& receive) {
  const nb::object export_array = nb::getattr(object.type(), "__arrow_c_array__", nb::none());
  if (!export_array.is_none()) return receive(read_array(export_array(object)));
  read_stream(object.attr("__arrow_c_stream__")(), receive);
}

}  // namespace bloomline::python
