#include "bloomline/builder.h"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "bloomline/batch.h"
#include "bloomline/errors.h"
#include "bloomline/message.h"
#include "bloomline/parallel.h"
#include "cpu/kernels.h"

namespace bloomline {
namespace {

// `merge` copies a block with fewer hashes than this, since a filter adds one long block faster
// than many short ones.
constexpr size_t kLeastSharedHashes = 4096;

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

void Builder::add_block(size_t least_count) {
  // Doubling keeps the blocks few and large, and large blocks are added fastest.
  const size_t bytes = std::max(least_count, size_t{size_}) * sizeof(uint64_t);
  auto memory = std::make_shared<const Memory>(Memory::footprint(bytes));
  if (open_memory_) closed_blocks_.push_back(open_block());
  open_memory_ = std::move(memory);
  free_ = open_memory_->as<uint64_t>();
}

Builder::Block Builder::open_block() const {
  return {open_memory_, {open_memory_->as<uint64_t>().data(), free_.data()}};
}

void Builder::for_each_block(const auto& visit) const {
  for (const Block& block : closed_blocks_) visit(block);
  if (open_memory_) visit(open_block());
}

void Builder::add(const Keys& keys, const Options& options) {
  const Batch batch(keys, key_type_, Batch::Use::kAdd, options.threads);
  const BatchHasher hasher(batch, seed_);
  const size_t count = hasher.keys().valid_count();
  hash_valid(hasher.keys(), seed_, room_for(count), options.threads);
  keep(count);
  key_type_ = batch.type();
}

void Builder::merge(const Builder& other) {
  if (&other == this) throw ArgumentError("a builder cannot merge with itself");
  if (other.seed_ != seed_) {
    throw ArgumentError(message("builders with seeds ", seed_, " and ", other.seed_,
                                " cannot merge; give both the same seed"));
  }
  key_type_ = combine(key_type_, other.key_type_);
  // Sharing is safe while the other builder goes on, since it only ever appends to a block.
  other.for_each_block([&](const Block& block) {
    const size_t count = block.hashes.size();
    if (count >= kLeastSharedHashes) {
      closed_blocks_.push_back(block);
      size_ += count;
    } else {
      std::ranges::copy(block.hashes, room_for(count).begin());
      keep(count);
    }
  });
}

void Builder::clear() {
  closed_blocks_.clear();
  open_memory_.reset();
  free_ = {};
  size_ = 0;
}

Filter Builder::build(const Options& options) const {
  Filter filter =
      Filter::like(choose_parameters({.capacity = size_, .fpr = fpr_, .seed = seed_}), key_type_);
  // At its capacity, the filter cannot be overfilled, so its bits need no counting.
  add_to(filter, {.threads = options.threads, .allow_overfill = true});
  return filter;
}

void Builder::add_to(Filter& filter, const Options& options) const {
  // An overfilled filter is reported only once it has every key.
  Options lenient = options;
  lenient.allow_overfill = true;
  for_each_block([&](const Block& block) {
    filter.add(Keys::hashed(block.hashes, seed_, key_type_), lenient);
  });
  if (!options.allow_overfill) filter.check_fill(options);
}

}  // namespace bloomline
