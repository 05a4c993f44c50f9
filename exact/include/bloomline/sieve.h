// Exact answers about any number of keys, in bounded memory.
//
// Keys go into a table until it is full. The table still answers for the keys that it has. The
// others are *spilled*: written to partitions on disk by their hashes, so that all occurrences of
// one key are in one partition, still in order. At `finish` each partition gets a table of its own,
// and the answers that had to wait come back batch by batch:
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
  /// What the answer for a key is. A key is *listed* if it was passed to `list`.
  enum class Goal {
    kRepeats,  ///< 1 if it was listed or came before, and else 0.
    kMembers,  ///< 1 if it was listed, and else 0.
    kCounts,   ///< At a key's first occurrence, how often it occurs in all. At later ones, 0.
  };

  /// A key's *verdict* is what is known of it so far: an answer, or `kOpen` for none yet.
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
    /// For `kRepeats` only: the keys are divided by their hashes among this many tables, or
    /// *lanes*, which share `table_bytes`. One thread for each lane can then `compare` at the same
    /// time.
    unsigned lanes = 1;
  };

  Sieve(Goal goal, const Settings& settings);
  Sieve(Sieve&& other) noexcept;
  ~Sieve();

  /// Adds the keys whose verdicts are `kOpen` to the list that later keys are compared with, and
  /// may overwrite those verdicts. One thread at a time may call it, before any `compare`, and not
  /// for `kCounts`.
  void list(HashedKeys keys, std::span<uint8_t> verdicts);

  /// Replaces each `kOpen` verdict by its answer, if the table knows it. Keys with any other
  /// verdict are ignored, so the caller can answer some itself. For `kMembers` any number of
  /// threads may call this at once. Otherwise batches must come one at a time and in order, though
  /// `defer` may lag behind.
  void compare(HashedKeys keys, std::span<uint8_t> verdicts);
  /// The same for the keys of one lane. Each lane must get the batches one at a time and in order.
  void compare(HashedKeys keys, std::span<uint8_t> verdicts, unsigned lane);

  /// Call this for each batch after `compare`, one at a time and in order. It returns false if the
  /// verdicts are the final answers. Once a batch has had to wait, it returns true for that batch
  /// and all later ones, whose answers then come from `next_answers`. Even so, any verdict of `kNo`
  /// or `kYes` is right.
  bool defer(HashedKeys keys, std::span<uint8_t> verdicts);

  /// Lowers `table_bytes`, and spills the whole table if it already takes more. Any thread may call
  /// this at any time before `finish`, though not for `kCounts`.
  void shrink(size_t table_bytes);

  /// The memory that the table takes. Any thread may ask.
  [[nodiscard]] size_t table_bytes() const;
  /// Whether some key has found no room in the table.
  [[nodiscard]] bool is_full() const;

  /// Frees the table, and works out the deferred answers. Besides the buffers it takes `memory`
  /// bytes, or twice the longest key if that is more. It calls `progress(bytes_done,
  /// bytes_in_all)`, from one thread at a time.
  void finish(size_t memory, const std::function<void(uint64_t, uint64_t)>& progress = {});

  /// After `finish`, the answers for the next deferred batch, or none after the last. They are
  /// good until the next call.
  std::span<const uint64_t> next_answers();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace bloomline
