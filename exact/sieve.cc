#include "bloomline/sieve.h"

#include <unistd.h>

#include <mutex>
#include <shared_mutex>
#include <tuple>

#include "bloomline/hashing.h"
#include "exact/crew.h"
#include "exact/sieve_level.h"

namespace bloomline {

void hash_encoded(std::span<const std::string_view> keys, unsigned depth,
                  std::span<uint64_t> hashes) {
  static const uint64_t seed = [] {
    uint64_t random = 0;
    std::ignore = getentropy(&random, sizeof random);  // Any seed gives the same answers.
    return random;
  }();
  hash_keys(keys, spec::mix(seed + depth), hashes);
}

struct Sieve::State {
  State(Goal goal, const Settings& settings) : top(goal, settings) {}

  // Only `shrink` takes the lock alone. The other calls keep out of each other's way by contract.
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
  const bool is_table_idle = state_->shared([&] {
    state_->top.compare(keys, verdicts);
    return state_->top.is_table_idle();
  });
  if (is_table_idle) shrink(0);
}

bool Sieve::defer(HashedKeys keys, std::span<uint8_t> verdicts) {
  return state_->shared([&] { return state_->top.defer(keys, verdicts); });
}

void Sieve::shrink(size_t table_bytes) {
  const std::lock_guard lock(state_->shrinking);
  exact::with_memory_errors([&] { state_->top.shrink(table_bytes); });
}

size_t Sieve::table_size() const {
  const exact::SieveLevel& top = state_->top;
  return state_->shared([&] { return top.table() != nullptr ? top.table()->size() : 0; });
}

size_t Sieve::table_bytes() const {
  const exact::SieveLevel& top = state_->top;
  return state_->shared([&] { return top.table() != nullptr ? top.table()->size_bytes() : 0; });
}

bool Sieve::is_full() const {
  const exact::SieveLevel& top = state_->top;
  return state_->shared([&] { return top.table() == nullptr || top.table()->is_full(); });
}

void Sieve::finish(size_t memory, const std::function<void(uint64_t, uint64_t)>& progress) {
  exact::with_memory_errors([&] { state_->top.finish(memory, progress); });
}

std::span<const uint64_t> Sieve::next_answers() {
  return exact::with_memory_errors([&] { return state_->top.next_answers(); });
}

}  // namespace bloomline
