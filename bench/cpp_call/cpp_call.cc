// The C++ interface behind C names, so that bench/python_package.py can time it beside the Python
// one: in the same process, on the same arrays.

#include <bloomline/bloomline.h>

#include <cstddef>
#include <cstdint>
#include <span>

using bloomline::Filter;
using bloomline::Keys;

extern "C" {

/// 64-bit integers, or if there are `bytes`, the 64-bit offsets of strings in them.
struct Batch {
  const int64_t* values;
  const char* bytes;
  size_t size;

  [[nodiscard]] Keys keys() const {
    if (bytes == nullptr) return std::span(values, size);
    return Keys::packed(std::span(values, size + 1), std::span(bytes, values[size]));
  }
};

Filter* from_keys(const Batch* batch, double fpr, unsigned threads) {
  return new Filter(Filter::from_keys(batch->keys(), fpr, {.threads = threads}));
}

size_t contains(const Filter* filter, const Batch* batch, bool* hits, unsigned threads) {
  return filter->contains(batch->keys(), std::span(hits, batch->size), {.threads = threads});
}

void destroy(Filter* filter) { delete filter; }
}
