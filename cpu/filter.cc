#include "bloomline/filter.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <optional>

#include "bloomline/batch.h"
#include "bloomline/errors.h"
#include "bloomline/format.h"
#include "bloomline/message.h"
#include "bloomline/parallel.h"
#include "cpu/kernels.h"
#include "cpu/strategies.h"

namespace bloomline {
namespace {

using cpu::Operation;

// The keys, if the kernels for a few integers can take them. Otherwise null.
const uint64_t* few_integers(const Keys& keys, const Shape& shape) {
  const bool fit = keys.size() <= cpu::kFewKeys && !keys.has_validity() && shape.lines_per_key == 1;
  return fit ? cpu::integers_of_64_bits(keys) : nullptr;
}

// The kind of the keys if their layout alone tells it, as for an array of integers or of untyped
// strings. Returns nothing for a batch whose values must be checked.
std::optional<KeyKind> kind_from_declaration(const Keys& keys) {
  const Declaration declared = keys.declaration();
  if (declared.possible != 0 || !cpu::is_hashable(keys)) return std::nullopt;
  if (declared.certain == trait::kIntegers) return KeyKind::kIntegers;
  if (declared.family == Family::kBytes && declared.certain == 0) return KeyKind::kBytes;
  return std::nullopt;
}

// Not inlined, so that a small batch which needs no check does not pay for the set-up.
[[gnu::noinline]] size_t check_and_query(const Ledger& ledger, cpu::Job job,
                                         const Options& options) {
  const Batch batch(*job.keys, ledger.key_type(), Batch::Use::kQuery, options.threads);
  const BatchHasher hasher(batch, job.shape.seed);
  job.keys = &hasher.keys();
  return cpu::run(job, options.threads);
}

[[gnu::noinline]] size_t query(const Storage& storage, const Keys& keys, Answers answers,
                               const Options& options) {
  const Ledger& ledger = storage.ledger();
  auto* lines = const_cast<Line*>(storage.lines().data());
  const cpu::Job job{Operation::kContains, lines, ledger.shape(), &keys, answers};
  const std::optional kind = kind_from_declaration(keys);
  return kind && ledger.queries_as_is(*kind) ? cpu::run(job, options.threads)
                                             : check_and_query(ledger, job, options);
}

// Records a large float when the add ends, even if it fails with only some keys in.
struct LargeFloatWatch {
  Ledger& ledger;  // If `saw` is set, it already holds floats, so `admit` cannot throw.
  std::atomic<bool> saw = false;

  ~LargeFloatWatch() {
    if (saw) ledger.admit(KeyKind::kLargeFloats);
  }
};

[[gnu::noinline]] size_t check_and_insert(Ledger& ledger, cpu::Job job, const Options& options) {
  const Keys& keys = *job.keys;
  // Floats get a pass of their own only if a large one would be refused, which is what `kQuery`
  // checks. Otherwise the pass that adds them also looks for a large one.
  const bool are_floats = cpu::are_floats(keys);
  const Batch batch(keys, ledger.key_type(), are_floats ? Batch::Use::kQuery : Batch::Use::kAdd,
                    options.threads);
  const BatchHasher hasher(batch, job.shape.seed);
  ledger.admit(batch.type());
  job.keys = &hasher.keys();
  LargeFloatWatch watch{ledger};
  if (are_floats && ledger.kind() == KeyKind::kFloats) job.saw_large_float = &watch.saw;
  return cpu::run(job, options.threads);
}

[[gnu::noinline]] size_t insert(Storage& storage, Operation operation, const Keys& keys,
                                Answers answers, const Options& options) {
  Ledger& ledger = storage.ledger();
  const cpu::Job job{operation, storage.writable_lines().data(), ledger.shape(), &keys, answers};
  const std::optional kind = kind_from_declaration(keys);
  return kind && ledger.adds_as_is(*kind) ? cpu::run(job, options.threads)
                                          : check_and_insert(ledger, job, options);
}

// An upper bound on the keys added. One that is too high only has the filter's fill measured
// sooner, so nulls are subtracted only where a bitmap makes them cheap to count.
size_t most_added(const Keys& keys) { return keys.has_bitmap() ? keys.valid_count() : keys.size(); }

// Returns the number of bits set in the result.
template <class Kernel>
uint64_t merge(Storage& storage, const Storage& other, Kernel kernel, unsigned threads) {
  const std::span lines = storage.writable_lines();
  storage.ledger().admit(other.ledger());
  return sum_pass(lines.size(), 2 * sizeof(Line), threads, [&](Range block) {
    return kernel(lines.subspan(block.begin, block.size()), other.lines().data() + block.begin);
  });
}

}  // namespace

Filter Filter::from_keys(const Keys& keys, const KeyOptions& key_options, double fpr,
                         const Options& options) {
  Filter filter({.capacity = keys.valid_count(), .fpr = fpr}, key_options);
  filter.add(keys, options);
  return filter;
}

void Filter::add(const Keys& keys, const Options& options) {
  const uint64_t* few = few_integers(keys, shape());
  if (few != nullptr && storage_.ledger().adds_as_is(KeyKind::kIntegers)) {
    cpu::kernels().add_few_integers(storage_.writable_lines().data(), shape(), {few, keys.size()});
  } else {
    insert(storage_, Operation::kAdd, keys, {}, options);
  }
  record_adds(most_added(keys), options);
}

size_t Filter::add_new(const Keys& keys, Flags is_new, const Options& options) {
  const Answers answers = Answers::checked(Answers::Form::kFlags, is_new.bytes(), keys.size());
  const size_t count = insert(storage_, Operation::kAddNew, keys, answers, options);
  record_adds(most_added(keys), options);
  return count;
}

size_t Filter::contains(const Keys& keys, Flags hits, const Options& options) const {
  const Answers answers = Answers::checked(Answers::Form::kFlags, hits.bytes(), keys.size());
  const uint64_t* few = few_integers(keys, shape());
  if (few == nullptr || !storage_.ledger().queries_as_is(KeyKind::kIntegers)) {
    return query(storage_, keys, answers, options);
  }
  return cpu::kernels().query_few_integers(lines().data(), shape(), {few, keys.size()},
                                           answers.bytes);
}

size_t Filter::contains_bitmap(const Keys& keys, std::span<uint8_t> bitmap,
                               const Options& options) const {
  return query(storage_, keys, Answers::checked(Answers::Form::kBitmap, bitmap, keys.size()),
               options);
}

size_t Filter::count(const Keys& keys, const Options& options) const {
  return query(storage_, keys, {}, options);
}

std::vector<uint64_t> Filter::indices(const Keys& keys, const Options& options) const {
  return hit_indices(keys.size(), [&](std::span<uint8_t> bitmap) {
    return contains_bitmap(keys, bitmap, options);
  });
}

void Filter::unite(const Filter& other, const Options& options) {
  const uint64_t bits = merge(storage_, other.storage_, cpu::kernels().unite, options.threads);
  storage_.ledger().record_fill(bits, options.allow_overfill);
}

void Filter::intersect(const Filter& other, const Options& options) {
  const uint64_t bits = merge(storage_, other.storage_, cpu::kernels().intersect, options.threads);
  storage_.ledger().record_fill(bits, /*allow_overfill=*/true);
}

void Filter::check_fill(const Options& options) {
  storage_.ledger().record_fill(count_bits(options), /*allow_overfill=*/false);
}

void Filter::clear() {
  std::ranges::fill(storage_.writable_lines(), Line{});
  storage_.ledger() = Ledger(parameters(), key_type().emptied());
}

uint64_t Filter::count_bits(const Options& options) const {
  const cpu::Kernels& simd = cpu::kernels();
  return sum_pass(lines().size(), sizeof(Line), options.threads, [&](Range block) {
    return simd.count_bits(lines().subspan(block.begin, block.size()));
  });
}

Fill Filter::fill(const Options& options) const {
  return estimate_fill(shape(), count_bits(options));
}

void Filter::save(const std::filesystem::path& path) const { format::save(storage_, path); }

std::vector<std::byte> Filter::to_bytes() const {
  std::vector<std::byte> bytes(format::saved_size(storage_.ledger()));
  format::write(storage_, bytes);
  return bytes;
}

Filter Filter::load(const std::filesystem::path& path) {
  return from_storage(format::load(format::Reader(path)));
}

Filter Filter::from_bytes(std::span<const std::byte> bytes) {
  return from_storage(format::load(format::Reader(bytes)));
}

Filter Filter::map(const std::filesystem::path& path) {
  return from_storage(format::map(format::Reader(path)));
}

Filter operator|(const Filter& left, const Filter& right) {
  Filter result = left;
  result |= right;
  return result;
}

Filter operator&(const Filter& left, const Filter& right) {
  Filter result = left;
  result &= right;
  return result;
}

bool operator==(const Filter& left, const Filter& right) {
  return left.shape() == right.shape() &&
         std::memcmp(left.lines().data(), right.lines().data(), left.size_bytes()) == 0;
}

}  // namespace bloomline
