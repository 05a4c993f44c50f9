// A filter in pieces, for systems whose records are smaller than a filter: see bloomline/spark.py.

#include <nanobind/nanobind.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>

#include <algorithm>
#include <span>
#include <string_view>
#include <tuple>
#include <utility>

#include "bindings/python/bindings.h"

namespace bloomline::python {
namespace {

using namespace nb::literals;

KeyKind kind_named(std::string_view name) {
  for (const KeyKind kind : {KeyKind::kNone, KeyKind::kBytes, KeyKind::kIntegers, KeyKind::kFloats,
                             KeyKind::kLargeFloats}) {
    if (to_string(kind) == name) return kind;
  }
  throw ArgumentError(message("'", name, "' is not a kind of key"));
}

template <class Byte>
std::span<Byte> piece_of(std::span<Byte> lines, size_t offset, size_t size) {
  if (offset > lines.size() || size > lines.size() - offset) {
    throw ArgumentError(message("a piece of ", size, " bytes at offset ", offset,
                                " lies outside a filter of ", lines.size(), " bytes"));
  }
  return lines.subspan(offset, size);
}

nb::bytes copy_piece(const SharedFilter& filter, size_t offset, size_t size) {
  const std::span piece = piece_of(std::as_bytes(filter.read_briefly().lines()), offset, size);
  return nb::bytes(piece.data(), piece.size());
}

SharedFilter assemble(const nb::iterable& pieces, uint64_t capacity, double fpr, uint64_t seed,
                      bool allow_overfill) {
  Storage storage(Ledger(choose_parameters({.capacity = capacity, .fpr = fpr, .seed = seed})));
  const std::span lines = std::as_writable_bytes(storage.writable_lines());
  for (const nb::handle item : pieces) {
    const auto [offset, data, kind] =
        nb::cast<std::tuple<size_t, nb::bytes, std::string_view>>(item);
    const std::span bytes(static_cast<const std::byte*>(data.data()), data.size());
    std::ranges::copy(bytes, piece_of(lines, offset, bytes.size()).begin());
    storage.ledger().admit(kind_named(kind));
  }
  Filter filter = Filter::from_storage(std::move(storage));
  // A union with itself changes no bit, and tells the ledger how full these lines are.
  without_gil({}, [&] { filter.unite(filter, {.allow_overfill = allow_overfill}); });
  return SharedFilter(std::move(filter));
}

}  // namespace

void bind_pieces(nb::module_& module) {
  module.def("copy_piece", copy_piece, "filter"_a, "offset"_a, "size"_a,
             "Some of the bytes of a filter's lines.");
  module.def("assemble", assemble, "pieces"_a, "capacity"_a, "fpr"_a, "seed"_a, "allow_overfill"_a,
             "A filter whose lines are the pieces, each as (offset, bytes, key kind).");
}

}  // namespace bloomline::python
