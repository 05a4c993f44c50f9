// Exact answers about any number of keys, in bounded memory.
//
// Keys go into a table until it is full. It then still answers for the keys that it has, and the
// others are spilled to partitions by their hashes, so that all turns of one key meet in one
// partition, still in order. At `finish` each partition gets a table of its own, and the answers
// that had to wait come back batch by batch:
//
//   Sieve sieve(Sieve::Goal::kRepeats, settings);
//   for (each batch) {
//     std::vector<uint8_t> verdicts(keys.size(), Sieve::kOpen);
//     sieve.compare(keys, verdicts);
//     if (!sieve.defer(keys, verdicts)) use(verdicts);
//   }
//   sieve.finish(memory);
//   for (each batch that was deferred) use(sieve.next_answers());
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <span>
#include <string_view>

namespace bloomline {

/// A view of encoded keys (see key_encoder.h), with the hashes that `hash_encoded` gives at depth
/// 0.
struct HashedKeys {
  std::span<const std::string_view> keys;
  std::span<const uint64_t> hashes;

  [[nodiscard]] size_t size() const { return keys.size(); }
};

/// Each `depth` gives unrelated hashes. So does each process, so that nobody can prepare keys that
/// collide.
void hash_encoded(std::span<const std::string_view> keys, unsigned depth,
                  std::span<uint64_t> hashes);

/// Compares keys byte for byte. A spilled key takes its own bytes and about three more in a
/// temporary file. Calls throw `SpillError` or `MemoryError`, after which the sieve is of no use.
class Sieve {
 public:
  /// What the answer for a key is.
  enum class Goal {
    kRepeats,  ///< 1 if it was listed or came before, and else 0.
    kMembers,  ///< 1 if it was listed, and else 0.
    kCounts,   ///< At its first turn, the number of all its turns, and later 0.
  };

  /// What is known of a key so far. The first two are answers.
  static constexpr uint8_t kNo = 0;
  static constexpr uint8_t kYes = 1;
  static constexpr uint8_t kOpen = 2;

  struct Settings {
    size_t table_bytes = 0;
    /// For the buffers of all partitions together. It is taken only once keys spill.
    size_t buffer_bytes = 0;
    std::filesystem::path folder;  ///< For temporary files.
    unsigned threads = 1;          ///< For `finish`, and to move a table that grows.
    /// Gives the hashes that the caller passes at depth 0. Tests make it worse.
    decltype(&hash_encoded) hash = hash_encoded;
    /// About how many distinct keys will come, if that is known. It spares the table its growing.
    size_t expected_keys = 0;
    /// For `kRepeats` only: the keys are dealt by their hashes to this many tables, which share
    /// `table_bytes`. So that many threads can `compare` at once, each in its own lane.
    unsigned lanes = 1;
  };

  Sieve(Goal goal, const Settings& settings);
  Sieve(Sieve&& other) noexcept;
  ~Sieve();

  /// Takes the keys whose verdicts are `kOpen` as listed, and changes those verdicts. One thread at
  /// a time may call it, before any `compare`, and not for `kCounts`.
  void list(HashedKeys keys, std::span<uint8_t> verdicts);

  /// Answers those `kOpen` verdicts that the table can. The caller may have answered the others,
  /// and their keys are ignored. For `kMembers` any number of threads may call this at once.
  /// Otherwise batches must come one at a time and in order, though `defer` may lag behind.
  void compare(HashedKeys keys, std::span<uint8_t> verdicts);
  /// The same for the keys of one lane. Each lane must get the batches one at a time and in order.
  void compare(HashedKeys keys, std::span<uint8_t> verdicts, unsigned lane);

  /// Takes the compared batches, one at a time and in order. Returns false if the verdicts are the
  /// answers. From the first batch for which they are not, it returns true for all, and their
  /// answers come from `next_answers`. Their verdicts that are `kNo` or `kYes` are right even so.
  bool defer(HashedKeys keys, std::span<uint8_t> verdicts);

  /// Lowers `table_bytes`, and spills the whole table if it already takes more. Any thread may call
  /// this at any time before `finish`, though not for `kCounts`.
  void shrink(size_t table_bytes);

  /// The memory that the table takes. Any thread may ask.
  [[nodiscard]] size_t table_bytes() const;
  /// Whether some key has found no room in the table.
  [[nodiscard]] bool is_full() const;

  /// Frees the table, and works out the deferred answers in `memory` bytes beside the buffers, or
  /// twice the longest key if that is more. Tells `progress` the bytes that it has done, and of how
  /// many, from one thread at a time.
  void finish(size_t memory, const std::function<void(uint64_t, uint64_t)>& progress = {});

  /// After `finish`, the answers for the next deferred batch, or none after the last. They are
  /// good until the next call.
  std::span<const uint64_t> next_answers();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace bloomline
