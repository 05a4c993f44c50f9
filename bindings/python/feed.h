// Turns keys that arrive in portions of any size into chunks of a size that suits the library.
//
// A large array goes straight on. For a filter, small arrays and single Python objects are hashed
// as they arrive, and their hashes are gathered into a block, which then goes on as one chunk.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "bindings/python/chunk.h"
#include "bindings/python/shared_dictionary.h"
#include "bloomline/batch.h"
#include "bloomline/key_type.h"

namespace bloomline::python {

/// The filter or the set that some keys are meant for.
struct Target {
  KeyType type = {};
  Batch::Use use = Batch::Use::kQuery;
  /// A filter's seed, which lets a `Feed` hash keys early. A set has none, as it needs the values.
  std::optional<uint64_t> seed = {};
  unsigned threads = 0;
  /// True for a filter's `add_new`, which must not flag a NaN that later proves to be a null.
  bool flags_new_keys = false;

  [[nodiscard]] bool is_exact() const { return !seed; }
};

/// Whether every column has had a value other than NaN or null, so that its family cannot change.
inline bool is_decided(const KeyType& type) {
  return !type.columns().empty() && std::ranges::none_of(type.columns(), &ColumnType::is_undecided);
}

/// Takes keys in portions, and gives them to a receiver in the same order.
class Feed {
 public:
  enum class Mode {
    kStream,    ///< The input may overwrite a chunk, so none is used after its `put` returns.
    kInMemory,  ///< All chunks stay valid, so the feed may use one later.
    kKept,      ///< The same, and the receiver keeps them all. For an add, each is checked first.
  };

  /// Every member needs the GIL, and calls `receive` with it held.
  Feed(Target target, Mode mode, std::function<void(const Chunk&)> receive);

  /// Takes keys that lie in the caller's arrays.
  void put_view(Chunk chunk) { put({std::move(chunk), /*is_view=*/true}); }
  /// Takes keys that were made from Python objects, and so take up memory of their own.
  void put_copy(Chunk chunk) { put({std::move(chunk), /*is_view=*/false}); }

  /// A hint that about `count` objects are coming, which saves allocations.
  void expect(size_t count) { expected_ = position() + count; }

  /// Call before `push`, and again after any `put`. Returns false if `push` would take no key at
  /// all. `push` takes a key only if its plain hash is all that the filter needs. So it declines
  /// text under `ignore_case`, a key that may be refused, and one that would change the key type.
  bool start_pushing();

  /// These hash one key and gather the hash, or return false if the key must go through `put_copy`.
  /// They may release the GIL, but only after they have read the key.
  template <Key T>
  bool push(const T& key) {
    if ((pushed_kinds_ & bit_of(kind_of(key))) == 0) return false;
    append(spec::hash(key, *target_.seed));
    return true;
  }
  bool push_nan() {
    if (type().column(0).family != Family::kNumbers) return push_null();
    append(spec::hash(std::numeric_limits<double>::quiet_NaN(), *target_.seed));
    return true;
  }
  bool push_null();

  /// A faster `push` for many strings: write their hashes into this span, and then pass their
  /// number to `take_hashes`. The span is empty if the block is full, or `push` declines strings.
  [[nodiscard]] std::span<uint64_t> room_for_strings() const {
    return {next_, (pushed_kinds_ & bit_of(KeyKind::kBytes)) != 0 ? end_ : next_};
  }
  void take_hashes(size_t count) { next_ += count; }

  /// Gives the receiver the keys that the feed still holds.
  void finish();

  /// The target's type, together with that of the keys which were checked or hashed so far.
  [[nodiscard]] const KeyType& type() const { return target_.type; }
  [[nodiscard]] const Target& target() const { return target_; }
  [[nodiscard]] Mode mode() const { return mode_; }
  /// The number of keys that the feed has taken.
  [[nodiscard]] size_t position() const;

 private:
  struct Portion {
    Chunk chunk;
    bool is_view;
  };
  struct Block;

  static constexpr unsigned bit_of(KeyKind kind) { return 1U << static_cast<unsigned>(kind); }

  void put(Portion portion);
  void take_waiting();
  void take(const Portion& portion);
  void gather(const Chunk& chunk, const Batch& batch);
  void gather_nans();
  void note_type(const KeyType& type);

  void append(uint64_t hash) {
    if (next_ == end_) [[unlikely]] {
      make_room(1);
    }
    *next_++ = hash;
  }
  void make_room(size_t count);
  void mark_null(const uint64_t* hash);
  void flush();
  [[nodiscard]] size_t gathered() const { return next_ - begin_; }

  Target target_;
  Mode mode_;
  std::function<void(const Chunk&)> receive_;
  size_t passed_on_ = 0;
  size_t expected_ = 0;
  // The first portion waits here. If no other follows, it goes on without a check or a copy.
  std::optional<Portion> first_;
  // Leading chunks of only NaN wait here. NaN is a key if numbers follow, and a null otherwise.
  std::vector<Chunk> nans_;
  size_t nan_count_ = 0;

  SharedDictionary dictionary_;

  unsigned pushed_kinds_ = 0;  // The `bit_of` each kind of key that `push` takes.
  bool knows_pushed_kinds_ = false;
  std::shared_ptr<Block> block_;
  // In the block, hashes lie from `begin_` to `next_`, and free room from there to `end_`.
  uint64_t* begin_ = nullptr;
  uint64_t* next_ = nullptr;
  uint64_t* end_ = nullptr;
};

}  // namespace bloomline::python
