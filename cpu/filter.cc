#include "bloomline/filter.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "bloomline/batch.h"
#include "bloomline/errors.h"
#include "bloomline/format.h"
#include "bloomline/parallel.h"
#include "common/message.h"
#include "cpu/kernels.h"
#include "cpu/plan.h"
#include "cpu/strategies.h"

namespace bloomline {
namespace {

using cpu::Operation;

size_t run(const cpu::Job& job, const Options& options) {
  if (job.keys->size() <= cpu::kFewKeys) return cpu::kernels().probe_few(job);
  return cpu::run(job, cpu::choose_plan(job, options.threads, Caches::of_this_machine()));
}

// The keys, if they are so few and so plain that a call for each beats setting up a batch.
std::span<const uint64_t> handful(const Keys& keys, const Shape& shape) {
  const size_t most_keys = shape.line_count <= cpu::kMostCachedLines ? 6 : 2;
  if (keys.size() > most_keys || keys.has_validity()) return {};
  const uint64_t* integers = cpu::wide_integers(keys);
  return {integers, integers != nullptr ? keys.size() : 0};
}

// The kind of a batch, as far as it decides whether the filter refuses it.
KeyKind checked_kind(const Ledger& ledger, const Keys& keys, const Options& options) {
  // The usual case has nothing to check, and tiny batches notice the difference.
  if (ledger.kind() == KeyKind::kIntegers && cpu::wide_integers(keys) != nullptr)
    return ledger.kind();
  cpu::check_seed(keys, ledger.shape().seed);
  return cpu::kind_to_check(keys, ledger.kind(), options.threads);
}

// Neither this nor `insert` is inlined, so that a handful of keys does not pay for their set-up.
[[gnu::noinline]] size_t query(const Storage& storage, const Keys& keys, Answers answers,
                               const Options& options) {
  const Ledger& ledger = storage.ledger();
  ledger.check(checked_kind(ledger, keys, options));
  auto* lines = const_cast<Line*>(storage.lines().data());
  return run({Operation::kContains, lines, ledger.shape(), &keys, answers}, options);
}

// Records a large float when the add ends, even if it fails with only some keys in.
struct LargeFloatWatch {
  Ledger& ledger;  // Of floats, if any is seen, so that nothing can be refused.
  std::atomic<bool> saw = false;

  ~LargeFloatWatch() {
    if (saw) ledger.admit(KeyKind::kLargeFloats);
  }
};

[[gnu::noinline]] size_t insert(Storage& storage, Operation operation, const Keys& keys,
                                Answers answers, const Options& options) {
  Line* lines = storage.writable_lines().data();
  Ledger& ledger = storage.ledger();
  ledger.admit(checked_kind(ledger, keys, options));
  cpu::Job job{operation, lines, ledger.shape(), &keys, answers};
  // Floats were read above only if they could be refused. Else the pass that adds them looks.
  LargeFloatWatch watch{ledger};
  if (ledger.kind() == KeyKind::kFloats && cpu::are_floats(keys)) job.saw_large_float = &watch.saw;
  return run(job, options);
}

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

Filter Filter::from_keys(const Keys& keys, double fpr, const Options& options) {
  Filter filter({.capacity = keys.valid_count(), .fpr = fpr});
  filter.add(keys, options);
  return filter;
}

void Filter::add(const Keys& keys, const Options& options) {
  const std::span few = handful(keys, shape());
  for (const uint64_t key : few) set_bits(key);
  if (few.empty()) insert(storage_, Operation::kAdd, keys, {}, options);
  record_adds(keys.valid_count(), options);
}

size_t Filter::add_new(const Keys& keys, Flags is_new, const Options& options) {
  const Answers answers = Answers::checked(Answers::Form::kFlags, is_new.bytes(), keys.size());
  const size_t count = insert(storage_, Operation::kAddNew, keys, answers, options);
  record_adds(keys.valid_count(), options);
  return count;
}

size_t Filter::contains(const Keys& keys, Flags hits, const Options& options) const {
  const Answers answers = Answers::checked(Answers::Form::kFlags, hits.bytes(), keys.size());
  const std::span few = handful(keys, shape());
  if (few.empty()) return query(storage_, keys, answers, options);
  size_t yes = 0;
  for (size_t i = 0; i < few.size(); ++i) {
    answers.bytes[i] = static_cast<uint8_t>(contains(few[i]));
    yes += answers.bytes[i];
  }
  return yes;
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

void Filter::clear() {
  std::ranges::fill(storage_.writable_lines(), Line{});
  storage_.ledger() = Ledger(parameters());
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
  std::vector<std::byte> bytes(format::saved_size(shape()));
  format::write(storage_, bytes);
  return bytes;
}

Filter Filter::load(const std::filesystem::path& path) { return from_storage(format::load(path)); }

Filter Filter::from_bytes(std::span<const std::byte> bytes) {
  return from_storage(format::read(bytes));
}

Filter Filter::map(const std::filesystem::path& path) { return from_storage(format::map(path)); }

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
