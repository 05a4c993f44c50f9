// Every way in which this machine can run one filter, timed side by side.
#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "measure/report.h"

namespace bloomline::measure {

struct Trial {
  size_t keys;
  size_t queries;
  double fpr;
};

/// Times adds and queries of random 64-bit keys on the scalar reference, each SIMD target, all
/// threads and any GPU; with a GPU, also queries in smaller batches. Hands the rows of each case to
/// `report`. Throws if any backend differs from the reference in one bit or answer.
void compare_backends(const Trial& trial, const std::function<void(std::span<const Row>)>& report);

/// Sentences that say which backend to choose, from the rows of `compare_backends`.
std::vector<std::string> advise(std::span<const Row> rows);

}  // namespace bloomline::measure
