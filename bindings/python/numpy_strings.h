// The elements of NumPy's three kinds of string array: `S`, `U` and `StringDType`.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <utility>

#include "bindings/python/numpy_api.h"
#include "bindings/python/numpy_layout.h"
#include "bloomline/prefetch.h"
#include "bloomline/values.h"

namespace bloomline::python {

/// Elements are read in short runs, between which the processor stops prefetching by itself.
inline void prefetch_ahead(const void* bytes) {
  constexpr size_t kBytesAhead = 4096;
  prefetch(bytes, kBytesAhead);
}

/// An element of `size` bytes, without the zeros that NumPy puts after a shorter value.
inline std::string_view without_padding(const char* element, size_t size) {
  constexpr size_t kWord = sizeof(uint64_t);
  if (size < kWord) {
    size_t end = 0;
    for (size_t at = 0; at < size; ++at) end = std::max(end, element[at] != 0 ? at + 1 : 0);
    return {element, end};
  }
  // Up to this size, testing every word costs less than a mispredicted exit from the loop.
  constexpr size_t kMostTested = 64;
  const auto word = [=](size_t at) { return load<uint64_t>(element + at); };
  while (size > kMostTested && word(size - kWord) == 0) size -= kWord;
  size_t last = word(size - kWord) != 0 ? size - kWord : 0;  // The last word that is not zero.
  for (size_t at = kWord; size <= kMostTested && at + kWord < size; at += kWord) {
    last = std::max(last, at & (0 - size_t{word(at) != 0}));
  }
  return {element, last + (std::bit_width(word(last)) + 7) / 8};
}

/// Whether the bytes are UTF-8 with no control character but zeros and white space.
bool looks_like_text(std::string_view bytes);

/// Whether UTF-8 can encode all of some UTF-32. `swapped` is for the other byte order.
bool is_valid_utf32(std::string_view utf32, bool swapped);

/// The UTF-8 of a `U` element, without its padding.
std::string_view to_utf8(std::string_view element, bool swapped, Arena& arena);

/// Locks a `StringDType` array's strings. Views of them are valid only while this object exists.
class LockedStrings {
 public:
  explicit LockedStrings(const PyArray_StringDTypeObject& dtype)
      : dtype_(dtype),
        allocator_(NpyString_acquire_allocator(&dtype), NpyString_release_allocator) {}

  [[nodiscard]] bool is_missing(const char* element) const {
    npy_static_string text{};
    return unpack(element, text) != 0;
  }

  std::string_view operator[](const char* element) const {
    npy_static_string text{};
    if (unpack(element, text) != 0) text = dtype_.default_string;
    return {text.buf, text.size};
  }

 private:
  int unpack(const char* element, npy_static_string& text) const {
    return NpyString_load(allocator_.get(),
                          reinterpret_cast<const npy_packed_static_string*>(element), &text);
  }

  const PyArray_StringDTypeObject& dtype_;
  std::unique_ptr<npy_string_allocator, void (*)(npy_string_allocator*)> allocator_;
};

/// The elements of a `StringDType` array from number `first` on.
class VariableStrings final : public Column {
 public:
  VariableStrings(const PyArray_StringDTypeObject& dtype, Layout layout, size_t first)
      : dtype_(dtype), layout_(std::move(layout)), first_(first) {}

  [[nodiscard]] Declaration declaration() const override { return kDeclaredText; }
  void read(Rows rows, Values& values) const override;
  [[nodiscard]] bool hash_in_place(size_t first, uint64_t seed,
                                   std::span<uint64_t> hashes) const override;

 private:
  const PyArray_StringDTypeObject& dtype_;
  Layout layout_;
  size_t first_;
};

}  // namespace bloomline::python
