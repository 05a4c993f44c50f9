#include "bloomline/sieve.h"

#include <mutex>
#include <shared_mutex>

#include "bloomline/spec.h"
#include "exact/crew.h"
#include "exact/lanes.h"
#include "exact/sieve_level.h"

#define XXH_INLINE_ALL  // A call into the shared library would cost as much as hashing a word.
#include <xxhash.h>

namespace bloomline {

[[gnu::flatten]] void hash_encoded(std::span<const std::string_view> keys, unsigned depth,
                                   std::span<uint64_t> hashes) {
  static const uint64_t seed = exact::draw_seed();
  // The keys were just read or made, so the prefetching of `hash_keys` would only cost time.
  const uint64_t depth_seed = spec::mix(seed + depth);
  for (size_t i = 0; i < hashes.size(); ++i) {
    hashes[i] = XXH3_64bits_withSeed(keys[i].data(), keys[i].size(), depth_seed);
  }
}

struct Sieve::State {
  State(Goal goal, const Settings& settings) : top(goal, settings) {}

  // Only `shrink` locks out the other calls. sieve.h tells callers which of those may overlap.
  template <class Call>
  auto shared(const Call& call) {
    const std::shared_lock lock(shrinking);
    return exact::with_memory_errors(call);
  }

  exact::SieveLevel top;
  std::shared_mutex shrinking;
};

Sieve::Sieve(Goal goal, const Settings& settings)
    : state_(std::make_unique<State>(goal, settings)) {}
Sieve::Sieve(Sieve&& other) noexcept = default;
Sieve::~Sieve() = default;

void Sieve::list(HashedKeys keys, std::span<uint8_t> verdicts) {
  state_->shared([&] { state_->top.list(keys, verdicts); });
}

void Sieve::compare(HashedKeys keys, std::span<uint8_t> verdicts) {
  for (unsigned lane = 0; lane < state_->top.lane_count(); ++lane) compare(keys, verdicts, lane);
}

void Sieve::compare(HashedKeys keys, std::span<uint8_t> verdicts, unsigned lane) {
  const bool is_table_wasteful = state_->shared([&] {
    state_->top.compare(keys, verdicts, lane);
    return state_->top.is_table_wasteful(lane);
  });
  if (is_table_wasteful) shrink(0);
}

bool Sieve::defer(HashedKeys keys, std::span<uint8_t> verdicts) {
  return state_->shared([&] { return state_->top.defer(keys, verdicts); });
}

void Sieve::shrink(size_t table_bytes) {
  const std::lock_guard lock(state_->shrinking);
  exact::with_memory_errors([&] { state_->top.shrink(table_bytes); });
}

size_t Sieve::table_bytes() const { return state_->top.totals().bytes; }
bool Sieve::is_full() const { return state_->top.totals().is_full; }

void Sieve::finish(size_t memory, const std::function<void(uint64_t, uint64_t)>& progress) {
  exact::with_memory_errors([&] { state_->top.finish(memory, progress); });
}

std::span<const uint64_t> Sieve::next_answers() {
  return exact::with_memory_errors([&] { return state_->top.next_answers(); });
}

}  // namespace bloomline
