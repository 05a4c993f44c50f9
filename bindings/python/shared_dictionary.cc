#include "bindings/python/shared_dictionary.h"

#include <algorithm>
#include <variant>

#include "bindings/python/gil.h"
#include "bloomline/hashing.h"

namespace bloomline::python {
namespace {

// A dictionary is hashed whole once it has at most this many values for each row so far. Hashing
// that many values in order costs less than fetching one at random, so little work can be wasted.
constexpr size_t kValuesPerRow = 4;

}  // namespace

bool SharedDictionary::hash(const Chunk& chunk, uint64_t seed, std::span<uint64_t> hashes) {
  const auto* dictionary = std::get_if<Dictionary>(&chunk->data());
  // The hash of a null value is unspecified, and the next chunk may have other nulls.
  if (dictionary == nullptr || dictionary->values->has_validity()) return false;
  const Keys& values = *dictionary->values;
  if (!first_ || !values.is_same_view(*std::get<Dictionary>(first_->data()).values)) {
    *this = {};
    first_ = chunk;
    return false;
  }
  rows_ += chunk->size();
  if (values.size() == 0 || values.size() > kValuesPerRow * rows_) return false;
  if (hashes_.empty()) {
    hashes_.resize(values.size());
    without_gil({values.size()}, [&] { hash_keys(values, seed, hashes_); });
  }
  Values indices;
  for (size_t first = 0; first < hashes.size(); first += Values::kMost) {
    dictionary->indices->read({first, std::min(Values::kMost, hashes.size() - first)}, indices);
    for (size_t i = 0; i < indices.size; ++i) {  // The index of a null may be anything.
      hashes[first + i] = hashes_[std::min(indices.words[i], hashes_.size() - 1)];
    }
  }
  return true;
}

}  // namespace bloomline::python
