// The arguments `ignore_case`, `trim` and `key_type`, and a key type as Python values.
#pragma once

#include <nanobind/nanobind.h>

#include "bindings/python/gil.h"
#include "bloomline/key_type.h"

namespace bloomline::python {

/// `key_type` is None, a name, or a list or tuple with a name or None for each column.
KeyOptions key_options_of(bool ignore_case, bool trim, nb::handle key_type);

/// The `key_type` that chooses the UUID and hex columns of this type.
nb::object key_type_argument(const KeyType& type);

/// A tuple with the type of each column in words.
nb::object describe_columns(const KeyType& type);

/// As in "<bloomline.Filter fpr=0.01 key_kind='bytes' trim=True>". `properties` is the start of
/// that list, as a pattern for `str.format(object)`.
nb::object repr_of(nb::handle object, const char* properties);

}  // namespace bloomline::python
