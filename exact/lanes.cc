#include "exact/lanes.h"

#include <algorithm>
#include <atomic>
#include <random>

#include "bloomline/key_encoder.h"
#include "exact/tuning.h"

namespace bloomline::exact {

Layout layout_of(const KeyType& type) {
  const ColumnType first = type.column(0);
  if (type.columns().size() == 2) {
    return has_only_numbers(type) ? Layout::kTwoColumns : Layout::kOther;
  }
  if (type.columns().size() != 1) return Layout::kOther;
  if (!holds_strings(first.family)) return Layout::kNumber;
  const bool is_sixteen = first.family == Family::kUuids || first.hex_bytes == 16;
  return is_sixteen ? Layout::kSixteenBytes : Layout::kOther;
}

bool has_only_numbers(const KeyType& type) {
  return !type.columns().empty() &&
         std::ranges::none_of(type.columns(), holds_strings, &ColumnType::family);
}

Lane usual_lane(const KeyType& type) {
  const Layout layout = layout_of(type);
  return layout == Layout::kNumber  ? kSignedLane
         : layout == Layout::kOther ? kStringLane
                                    : kPairLane;
}

uint64_t draw_seed() {
  if (tuning().seed) return *tuning().seed;
  // An ordinary static is initialised under a lock, and a fork at that moment would leave the child
  // waiting forever. An atomic needs no lock.
  static constinit std::atomic<uint64_t> state = 0;
  if (state == 0) {
    std::random_device device;
    state = std::uniform_int_distribution<uint64_t>()(device);
  }
  return spec::mix(state += spec::kGoldenStep);
}

Route Route::of_string(std::string_view key, uint64_t seed) {
  if (key.size() > kMostKeyBytes) throw_too_long(key.size());
  const uint64_t hash = spec::hash(key, seed) & tuning().string_hash_bits;
  return {kStringLane, string_hash(hash, key.size()), address_of(key)};
}

}  // namespace bloomline::exact
