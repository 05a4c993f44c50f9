#include "bloomline/builder.h"

#include <algorithm>
#include <array>
#include <bit>

#include "bloomline/batch.h"
#include "bloomline/parallel.h"
#include "cpu/kernels.h"

namespace bloomline {
namespace {

// Hashes the keys that are not null into `hashes`, which has exactly that much room.
void hash_valid(const Keys& keys, uint64_t seed, std::span<uint64_t> hashes, unsigned threads) {
  const cpu::Kernels& simd = cpu::kernels();
  if (!keys.has_validity()) {
    constexpr size_t kTypicalKeyBytes = 32;
    sum_pass(keys.size(), kTypicalKeyBytes, threads, [&](Range block) {
      return simd.hash(keys, block.begin, seed, hashes.subspan(block.begin, block.size())), 0;
    });
    return;
  }
  std::array<uint64_t, cpu::kChunk> chunk{};
  auto next = hashes.begin();
  for (size_t first = 0; first < keys.size(); first += chunk.size()) {
    const size_t count = std::min(chunk.size(), keys.size() - first);
    simd.hash(keys, first, seed, std::span(chunk).first(count));
    for (uint64_t valid = keys.valid_bits(first, count); valid != 0; valid &= valid - 1) {
      *next++ = chunk[std::countr_zero(valid)];
    }
  }
}

}  // namespace

Builder::Builder(double fpr, uint64_t seed, const KeyOptions& key_options)
    : fpr_(fpr), seed_(seed), key_type_(key_options) {
  validate({.shape = {}, .fpr = fpr});
}

void Builder::add(const Keys& keys, const Options& options) {
  const Batch batch(keys, key_type_, Batch::Use::kAdd, options.threads);
  const BatchHasher hasher(batch, seed_);
  const size_t count = hasher.keys().valid_count();
  if (blocks_.empty() ||
      blocks_.back().memory.as<uint64_t>().size() - blocks_.back().used < count) {
    // Doubling keeps the blocks few and large, and large blocks are added fastest.
    blocks_.push_back({Memory(std::max(count, size_t{size_}) * sizeof(uint64_t))});
  }
  Block& block = blocks_.back();
  hash_valid(hasher.keys(), seed_, block.memory.as<uint64_t>().subspan(block.used, count),
             options.threads);
  block.used += count;
  size_ += count;
  key_type_ = batch.type();
}

Filter Builder::build(const Options& options) const {
  Filter filter =
      Filter::like(choose_parameters({.capacity = size_, .fpr = fpr_, .seed = seed_}), key_type_);
  for (const Block& block : blocks_) {
    filter.add(Keys::hashed(block.memory.as<uint64_t>().first(block.used), seed_, key_type_),
               options);
  }
  return filter;
}

}  // namespace bloomline
