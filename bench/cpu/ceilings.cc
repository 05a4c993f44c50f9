#include "bench/cpu/ceilings.h"

#include <bloomline/memory.h>
#include <bloomline/spec.h>

#include <algorithm>
#include <memory>
#include <numeric>

namespace bloomline::bench {
namespace {

// So that the compiler cannot drop the work behind a result.
void keep(uint64_t result) { [[maybe_unused]] const volatile uint64_t kept = result; }

// The keys are random already, so their top halves serve as positions.
uint64_t read_random_lines(std::span<const uint64_t> keys, std::span<const Line> lines) {
  constexpr size_t kAhead = 96;
  const auto line = [&](size_t i) { return &lines[(keys[i] >> 32) * lines.size() >> 32]; };
  const size_t prefetched = lines.size_bytes() > (size_t{1} << 19) ? keys.size() - kAhead : 0;
  uint64_t sum = 0;
  size_t i = 0;
#pragma GCC unroll 4
  for (; i < prefetched; ++i) {
    __builtin_prefetch(line(i + kAhead));
    sum += line(i)->words[0];
  }
#pragma GCC unroll 4
  for (; i < keys.size(); ++i) sum += line(i)->words[0];
  return sum;
}

}  // namespace

std::vector<measure::Contender> ceilings(std::span<const uint64_t> keys, size_t filter_bytes) {
  const auto memory = std::make_shared<Memory>(filter_bytes);
  std::ranges::fill(memory->as<Line>(), Line{{1}});  // Untouched pages are all one page of zeros.
  return {{.name = "Streaming the keys",
           .role = measure::Role::kCeiling,
           .run = [=] { keep(std::reduce(keys.begin(), keys.end())); }},
          {.name = "Random line reads", .role = measure::Role::kCeiling, .run = [=] {
             keep(read_random_lines(keys, memory->as<Line>()));
           }}};
}

}  // namespace bloomline::bench
