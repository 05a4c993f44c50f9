// What every call does with a batch and its answers, on either backend.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "bloomline/key_kind.h"
#include "bloomline/keys.h"
#include "cpu/job.h"

namespace bloomline::cpu {

/// Throws `ArgumentError` if the keys were hashed with another seed.
void check_seed(const Keys& keys, uint64_t seed);

/// `kind_of` on up to `thread_limit` threads, for a filter that holds `held`. Floats count as small
/// unless they are read: by the first if a large one would change the filter's kind or be refused,
/// and by the second only if it would be refused.
KeyKind kind_to_record(const Keys& keys, KeyKind held, unsigned thread_limit);
KeyKind kind_to_check(const Keys& keys, KeyKind held, unsigned thread_limit);

/// `bytes` as the room for the answers to `key_count` keys. Throws `ArgumentError` if too small.
Answers checked_answers(Answers::Form form, std::span<uint8_t> bytes, size_t key_count);

/// The positions of the hits. `query` fills a bitmap of the answers, and returns their number.
std::vector<uint64_t> hit_indices(size_t key_count,
                                  const std::function<size_t(std::span<uint8_t>)>& query);

}  // namespace bloomline::cpu
