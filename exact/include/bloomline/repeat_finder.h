// Filters that spare a `Sieve` most of its work, by ruling keys out before it compares them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "bloomline/filter.h"
#include "bloomline/tape.h"

namespace bloomline {

/// A Bloom filter of hashes that never throws `OverfillError`. With too many hashes, it only gives
/// more false positives.
class HashFilter {
 public:
  /// For about `keys` distinct hashes, at ten bits each, or as many bits as `most_bytes` allow.
  HashFilter(uint64_t keys, size_t most_bytes);

  /// The memory that ten bits for each key come to.
  static size_t bytes_for(uint64_t keys);

  void add(std::span<const uint64_t> hashes);
  size_t add_new(std::span<const uint64_t> hashes, std::span<uint8_t> is_new);
  /// Sets each flag to 1 if that hash may have been added, and else to 0.
  void flag(std::span<const uint64_t> hashes, std::span<uint8_t> flags) const;

  /// The memory that it takes.
  [[nodiscard]] size_t size_bytes() const;

 private:
  Filter filter_;
};

/// Takes the hashes of all keys in a first pass, and then tells which keys may occur twice.
///
/// Each hash goes into one filter. Those that it already had go into a second one, and are called
/// *suspects*. If the first filter would not fit in memory, four bytes of each hash are written to
/// disk, sorted into slices. Each slice then goes through a small filter of its own.
class RepeatFinder {
 public:
  struct Settings {
    /// About how many hashes will come. A wrong number costs time, and changes no answer.
    uint64_t keys = 0;
    size_t memory = 0;
    std::filesystem::path folder;  ///< For temporary files.
    unsigned threads = 1;          ///< For `finish`.
    /// Whether `add_outsiders` will be called. If so, nothing is written to disk.
    bool takes_outsiders = false;
  };

  explicit RepeatFinder(const Settings& settings);

  /// For one thread at a time. Throws `SpillError`.
  void add(std::span<const uint64_t> hashes);

  /// Takes *outsiders*: keys that can repeat an added key but not each other, such as those of a
  /// saved set. Flags the ones that may equal an added key, and makes them suspects. Any thread may
  /// call it, after the last `add`.
  void add_outsiders(std::span<const uint64_t> hashes, std::span<uint8_t> flags);

  /// Ends the first pass, and frees all memory but the filter of suspects. If most keys are
  /// suspects, it frees that too, and `flag` then flags every key.
  void finish();

  /// After `finish`, from any thread: sets the flag of each key that may occur twice to 1, and the
  /// others to 0.
  void flag(std::span<const uint64_t> hashes, std::span<uint8_t> flags) const;

  /// After `finish`, about how many distinct keys it suspects, or 0 if it suspects all.
  [[nodiscard]] uint64_t suspected_keys() const { return suspects_ ? repeated_keys_ : 0; }

  /// The memory that its filters take now.
  [[nodiscard]] size_t size_bytes() const {
    return (suspects_ ? suspects_->size_bytes() : 0) + (seen_ ? seen_->size_bytes() : 0);
  }

 private:
  struct Slice {
    Tape tape;
    // The last two hashes. A third equal one tells nothing new, so it is not written.
    uint64_t last = 0;
    uint64_t before_last = 1;
  };

  void probe_slice(size_t number);
  void probe(std::span<const uint64_t> hashes, HashFilter& seen);
  [[nodiscard]] bool are_most_repeated() const { return repeated_keys_ > distinct_keys_ / 2; }

  Settings settings_;
  std::optional<HashFilter> suspects_;
  std::optional<HashFilter> seen_;  // Unless there are slices.
  bool is_sliced_ = false;
  std::optional<SpillFile> file_;
  std::vector<Slice> slices_;

  std::mutex suspecting_;
  uint64_t distinct_keys_ = 0;
  uint64_t repeated_keys_ = 0;
};

}  // namespace bloomline
