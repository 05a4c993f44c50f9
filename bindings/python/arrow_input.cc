#include "bindings/python/arrow_input.h"

#include <memory>
#include <system_error>

#include "bindings/python/arrow_abi.h"
#include "bindings/python/arrow_decoder.h"
#include "bloomline/errors.h"
#include "common/message.h"

namespace bloomline::python {
namespace {

constexpr const char* kArrayMethod = "__arrow_c_array__";
constexpr const char* kStreamMethod = "__arrow_c_stream__";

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

// The capsule stays the owner of its content.
template <class Structure>
Structure& open_capsule(nb::handle capsule, const char* name) {
  auto* content = static_cast<Structure*>(PyCapsule_GetPointer(capsule.ptr(), name));
  if (content == nullptr) throw nb::python_error();
  if (content->release == nullptr) throw ArgumentError("the Arrow data was consumed already");
  return *content;
}

void put_slice(const Slice& slice, const Decoder& decode, Feed& feed) {
  if (slice.size > 0) decode(slice, [&](const Keys& keys) { feed.put(keys); });
}

void read_array(nb::handle object, Feed& feed) {
  const nb::object capsules = object.attr(kArrayMethod)();
  const nb::object schema = capsules[0];
  const nb::object array = capsules[1];
  const Decoder decode =
      make_decoder(open_capsule<ArrowSchema>(schema, "arrow_schema"), feed.seed());
  put_slice(Slice::whole(open_capsule<ArrowArray>(array, "arrow_array")), decode, feed);
}

void read_stream(nb::handle object, Feed& feed) {
  const nb::object capsule = object.attr(kStreamMethod)();
  auto& stream = open_capsule<ArrowArrayStream>(capsule, "arrow_array_stream");
  // The producer may wait for a disk, or for threads of its own that need the GIL.
  const auto ask = [&](auto* callback, auto& answer) {
    const int code = without_gil({}, [&] { return callback(&stream, &answer); });
    if (code == 0) return;
    check_signals();
    const char* reason = stream.get_last_error(&stream);
    throw Error(message("the Arrow stream failed: ",
                        reason != nullptr ? reason : std::generic_category().message(code)));
  };

  Owned<ArrowSchema> schema;
  ask(stream.get_schema, schema);
  const Decoder decode = make_decoder(schema, feed.seed());
  while (true) {
    const auto array = std::make_shared<Owned<ArrowArray>>();
    ask(stream.get_next, *array);
    if (array->release == nullptr) return;
    put_slice(Slice::whole(*array, array), decode, feed);
    check_signals();
  }
}

}  // namespace

bool is_arrow(nb::handle object) {
  return nb::hasattr(object.type(), kArrayMethod) || nb::hasattr(object.type(), kStreamMethod);
}

void read_arrow(nb::handle object, Feed& feed) {
  if (nb::hasattr(object.type(), kArrayMethod)) return read_array(object, feed);
  read_stream(object, feed);
}

}  // namespace bloomline::python
