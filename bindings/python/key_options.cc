#include "bindings/python/key_options.h"

#include <algorithm>
#include <string>

#include "bindings/python/plain_keys.h"
#include "bloomline/message.h"

namespace bloomline::python {
namespace {

Family family_of(nb::handle name) {
  if (name.is_none()) return Family::kNone;
  if (PyUnicode_Check(name.ptr())) return key_type_named(text_of(name.ptr()));
  throw nb::type_error(
      message(
          R"(key_type is "uuid", "hex", None, or a list with one of those for each column, not )",
          nb::repr(name).c_str())
          .c_str());
}

nb::object name_of(ColumnType column) {
  if (!column.parses_text()) return nb::none();
  return nb::str(column.family == Family::kUuids ? "uuid" : "hex");
}

}  // namespace

KeyOptions key_options_of(bool ignore_case, bool trim, nb::handle key_type) {
  KeyOptions options{ignore_case, trim};
  if (PyList_Check(key_type.ptr()) || PyTuple_Check(key_type.ptr())) {
    for (const nb::handle name : key_type) options.key_type.push_back(family_of(name));
  } else if (!key_type.is_none()) {
    options.key_type.push_back(family_of(key_type));
  }
  return options;
}

nb::object key_type_argument(const KeyType& type) {
  if (std::ranges::none_of(type.columns(), &ColumnType::parses_text)) return nb::none();
  if (type.columns().size() == 1) return name_of(type.column(0));
  nb::list names;
  for (const ColumnType column : type.columns()) names.append(name_of(column));
  return nb::tuple(names);
}

nb::object describe_columns(const KeyType& type) {
  nb::list words;
  for (const ColumnType column : type.columns()) words.append(nb::str(to_string(column).c_str()));
  return nb::tuple(words);
}

nb::object repr_of(nb::handle object, const char* properties) {
  std::string pattern = message("<{0.__class__.__module__}.{0.__class__.__name__} ", properties,
                                " key_kind={0.key_kind!r}");
  for (const char* option : {"ignore_case", "trim"}) {
    if (nb::cast<bool>(object.attr(option))) pattern += message(" ", option, "=True");
  }
  return nb::str((pattern + ">").c_str()).format(object);
}

}  // namespace bloomline::python
