#include "cpu/round.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "bloomline/spread_bits.h"
#include "cpu/kernels.h"
#include "cpu/plan.h"
#include "cpu/strategies.h"

namespace bloomline::cpu {
namespace {

// Keys that go through several stages while their hashes are in the nearest caches.
constexpr size_t kBlockKeys = 8192;

size_t probe(Operation operation, const Stage& stage, const Keys& keys, Answers answers,
             unsigned thread_limit) {
  auto* lines = const_cast<Line*>(stage.storage.lines().data());
  const Job job{operation, lines, stage.storage.ledger().shape(), &keys, answers};
  return run(job, thread_limit);
}

// How many of the oldest stages are searched *blockwise*: a block of keys goes through all of them
// before the next block starts. Each later stage gets all the round's keys in one go, so that it
// has the cache to itself.
size_t count_blockwise(std::span<const Stage> stages, size_t key_count) {
  // So few keys seldom use a cache line of a large stage twice, so the cache would not help them.
  // Nor are they worth starting threads for each stage.
  constexpr size_t kMostKeysAllBlockwise = size_t{1} << 17;
  if (key_count <= kMostKeysAllBlockwise) return stages.size();
  const size_t room = Caches::of_this_machine().level3_bytes / 2;
  size_t count = 0;
  for (size_t bytes = 0; count < stages.size(); ++count) {
    bytes += stages[count].storage.lines().size_bytes();
    if (bytes > room) break;
  }
  return count;
}

uint8_t* bytes_of(uint64_t* words) { return reinterpret_cast<uint8_t*>(words); }

}  // namespace

Round::Round(const BatchHasher& hasher, uint64_t seed, unsigned thread_limit)
    : hasher_(hasher),
      seed_(seed),
      thread_limit_(thread_limit),
      integers_(integers_of_64_bits(hasher.keys())) {}

size_t Round::most_keys(std::span<const Stage> stages) {
  // A large stage is probed fastest with several keys for each of its cache lines. The cap keeps
  // the hashes within 64 MiB.
  constexpr size_t kKeysPerLine = 4;
  const size_t keys = std::bit_ceil(kKeysPerLine * totals_of(stages).bytes / sizeof(Line));
  return std::clamp(keys, size_t{1} << 19, size_t{1} << 23);
}

void Round::look_up(Range keys, std::span<const Stage> stages) {
  keys_ = keys;
  if (integers_ == nullptr && hashes_.as<uint64_t>().size() < keys.size()) {
    hashes_ = {};
    hashes_ = Memory(keys.size() * sizeof(uint64_t));
  }
  found_.assign(divide_up(keys.size(), kChunk), 0);
  work_bits_.resize(found_.size());

  const std::span blockwise = stages.first(count_blockwise(stages, keys.size()));
  const auto hash_and_look_up = [&](Range block) {
    if (integers_ == nullptr) {
      hasher_.hash(keys.begin + block.begin,
                   hashes_.as<uint64_t>().subspan(block.begin, block.size()));
    }
    for (const Stage& stage : blockwise) look_up_in(stage, block, 1);
    return 0;
  };
  // Rough costs, to choose the number of threads.
  const double nanoseconds =
      (integers_ == nullptr ? 2 : 0) + 0.8 * static_cast<double>(blockwise.size());
  sum_blocks(keys.size(), kBlockKeys,
             threads_for(nanoseconds * static_cast<double>(keys.size()), thread_limit_),
             hash_and_look_up);
  for (const Stage& stage : stages.subspan(blockwise.size())) {
    look_up_in(stage, {0, keys.size()}, thread_limit_);
  }
}

void Round::look_up_in(const Stage& stage, Range part, unsigned thread_limit) {
  const Range words{part.begin / kChunk, divide_up(part.end, kChunk)};
  probe(Operation::kContains, stage, keys_of(part),
        {Answers::Form::kBitmap, bytes_of(&work_bits_[words.begin])}, thread_limit);
  for (size_t word = words.begin; word < words.end; ++word) found_[word] |= work_bits_[word];
}

size_t Round::answer_found(Answers answers) {
  size_t count = 0;
  for (size_t word = 0; word < found_.size(); ++word) {
    work_bits_[word] = found_[word] & valid_word(word);
    count += std::popcount(work_bits_[word]);
  }
  if (answers.form == Answers::Form::kFlags) {
    spread_bits(bytes_of(work_bits_.data()), {answers.bytes + keys_.begin, keys_.size()});
  } else if (answers.form == Answers::Form::kBitmap) {
    std::memcpy(answers.bytes + keys_.begin / 8, work_bits_.data(), divide_up(keys_.size(), 8));
  }
  return count;
}

size_t Round::add_missing(Stage& stage, Answers answers) {
  for (size_t word = 0; word < found_.size(); ++word) {
    work_bits_[word] = ~found_[word] & valid_word(word);
  }
  if (answers.form == Answers::Form::kFlags) answers.bytes += keys_.begin;
  // The keys that were found are passed as nulls, so they are neither added nor called new.
  const Keys keys =
      keys_of({0, keys_.size()})
          .with_validity({bytes_of(work_bits_.data()), work_bits_.size() * sizeof(uint64_t)});
  const size_t added = probe(Operation::kAddNew, stage, keys, answers, thread_limit_);
  stage.keys += added;
  return added;
}

std::vector<uint64_t> Round::missing() const {
  std::vector<uint64_t> positions;
  for (size_t word = 0; word < found_.size(); ++word) {
    for (uint64_t bits = ~found_[word] & valid_word(word); bits != 0; bits &= bits - 1) {
      positions.push_back(keys_.begin + word * kChunk + std::countr_zero(bits));
    }
  }
  return positions;
}

uint64_t Round::hash_at(size_t position) const {
  return integers_ != nullptr ? spec::hash(integers_[position], seed_)
                              : hashes_.as<uint64_t>()[position - keys_.begin];
}

Keys Round::keys_of(Range part) const {
  // The kernels mix an integer in less time than it takes to store and load its hash.
  if (integers_ != nullptr) return std::span(integers_ + keys_.begin + part.begin, part.size());
  return Keys::hashed(hashes_.as<uint64_t>().subspan(part.begin, part.size()), seed_,
                      KeyKind::kNone);
}

uint64_t Round::valid_word(size_t word) const {
  const size_t first = keys_.begin + word * kChunk;
  return hasher_.keys().valid_bits(first, std::min(kChunk, keys_.end - first));
}

}  // namespace bloomline::cpu
