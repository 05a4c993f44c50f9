// One pass over the input, on all cores.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "bloomline/records/block.h"
#include "bloomline/records/input.h"

namespace bloomline::records {

/// Something to do with each block.
struct Step {
  std::function<void(Block&)> run;
  bool is_ordered;
};

/// A step that several threads may be in at once.
inline Step in_parallel(std::function<void(Block&)> run) { return {std::move(run), false}; }
/// A step that takes one block at a time, in input order.
inline Step in_order(std::function<void(Block&)> run) { return {std::move(run), true}; }

struct Pass {
  std::string_view label;  ///< For the progress bar.
  /// The seed of the filter that the keys are hashed for. With none, `Block::hash_exactly` hashes
  /// them.
  std::optional<uint64_t> seed = 0;
};

struct ScanResult {
  /// A checksum of the keys and their order, if the input is repeatable.
  uint64_t digest = 0;
};

/// Reads, parses and hashes each block, and takes it through the steps. A block stays with one
/// thread throughout, so its bytes stay in that core's cache. If steps fail, the exception is that
/// of the earliest block.
ScanResult scan(const Input& input, const Pass& pass, const std::vector<Step>& steps);

}  // namespace bloomline::records
