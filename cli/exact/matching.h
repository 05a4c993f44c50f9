// Matching records against a list of keys, exactly.
#pragma once

#include <bloomline/growing_filter.h>
#include <bloomline/repeat_finder.h>
#include <bloomline/set_file.h>
#include <bloomline/sieve.h>

#include <optional>
#include <string>
#include <vector>

#include "cli/exact/budget.h"
#include "cli/exact/key_files.h"
#include "cli/exact/key_origin.h"
#include "cli/records.h"

namespace bloomline::cli {

/// The keys that records are matched against, which need not fit in memory. The budget must
/// outlive it.
class KeyList {
 public:
  /// Reads the keys from `list`. If there is a `filter`, throws unless it has them all.
  KeyList(Input& list, Budget& budget, const AnyFilter* filter = nullptr);
  KeyList(SetReader set, Budget& budget);

  /// Scans `input` with `printer`, and sets the flag of each record whose key is in the list. Call
  /// it once.
  void flag_members(Input& input, Printer& printer);

 private:
  struct Size;

  static Size size_of(Input& list, const Budget& budget);
  KeyList(Size size, KeyType type, Budget& budget);

  void add(HashedKeys keys, std::span<uint8_t> verdicts);

  Budget& budget_;
  KeyType type_;
  HashFilter filter_;  // Spares most absent keys a cache miss, or a trip to the disk.
  Sieve sieve_;
  KeyFiles key_files_;
  std::optional<KeyOrigin> saved_origin_;  // Set if the keys are a saved set.
};

inline uint64_t seed_of(const AnyFilter& filter) {
  const auto* fixed = std::get_if<Filter>(&filter);
  return fixed != nullptr ? fixed->shape().seed : std::get<GrowingFilter>(filter).growth().seed;
}

inline void flag_hits(const AnyFilter& filter, Block& block) {
  std::visit([&](const auto& held) { held.contains(block.keys(), block.flags, {.threads = 1}); },
             filter);
}

/// Throws if the list and the input are both standard input.
void check_one_reads_standard_input(const Input& list, const Input& input);

/// Of the options of the two sides, those with which a record takes more memory.
inline InputOptions costlier_options(const InputOptions& input, const InputOptions& list) {
  return list.columns.empty() ? input : list;
}

/// Throws unless the keys of a saved set of type `held` can be compared byte for byte with keys of
/// type `given`.
void check_same_key_layout(const KeyType& held, const KeyType& given, std::string_view path);

}  // namespace bloomline::cli
