// Turning keys that come in any portions into chunks of a size that suits the engine.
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
  /// A filter's seed, with which keys may be hashed on their way. Without it they stay values.
  std::optional<uint64_t> seed = {};
  unsigned threads = 0;
  /// For `add_new` of a filter, which must not flag a NaN that turns out to be a null.
  bool flags_new_keys = false;

  [[nodiscard]] bool is_exact() const { return !seed; }
};

/// Whether later keys cannot change how the values of each column are read.
inline bool is_settled(const KeyType& type) {
  return !type.columns().empty() && std::ranges::none_of(type.columns(), &ColumnType::is_undecided);
}

/// Passes keys on in their order. For a filter, it gathers small portions as hashes.
class Feed {
 public:
  enum class Mode {
    kStream,    ///< The input can be read only once, so keys go on as soon as is efficient.
    kInMemory,  ///< The same, but a chunk may wait for the next.
    kKept,      ///< The receiver keeps all chunks. For an add, each is checked before it goes on.
  };

  /// `receive` is called with the GIL held, as is every member.
  Feed(Target target, Mode mode, std::function<void(const Chunk&)> receive);

  /// Takes keys that lie in the caller's arrays.
  void put_view(Chunk chunk) { put({std::move(chunk), /*is_view=*/true}); }
  /// Takes keys that were made from Python objects, and so take up memory of their own.
  void put_copy(Chunk chunk) { put({std::move(chunk), /*is_view=*/false}); }

  /// A hint that about `count` objects are coming, which saves allocations.
  void expect(size_t count) { expected_ = position() + count; }

  /// Call before `push`, and again after any `put`. Returns whether `push` takes any key. It takes
  /// those that a filter neither changes, refuses nor has to note.
  bool start_pushing();

  /// These take one key by its hash, or return false. They may release the GIL once they have it.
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

  /// For many strings at once: write the hashes of some here, and pass their number to
  /// `take_hashes`. There may be no room, and there is none if `push` takes no strings.
  [[nodiscard]] std::span<uint64_t> room_for_strings() const {
    return {next_, (pushed_kinds_ & bit_of(KeyKind::kBytes)) != 0 ? end_ : next_};
  }
  void take_hashes(size_t count) { next_ += count; }

  /// Passes on the keys that are still here.
  void finish();

  /// The target's type, together with that of the keys which were checked or hashed so far.
  [[nodiscard]] const KeyType& type() const { return target_.type; }
  [[nodiscard]] const Target& target() const { return target_; }
  [[nodiscard]] Mode mode() const { return mode_; }
  /// The number of keys so far.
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
  std::optional<Portion> first_;  // If it stays the only one, it needs no check and no gathering.
  std::vector<Chunk> nans_;       // Whether these are nulls depends on the keys that follow.
  size_t nan_count_ = 0;

  SharedDictionary dictionary_;

  unsigned pushed_kinds_ = 0;
  bool knows_pushed_kinds_ = false;
  std::shared_ptr<Block> block_;
  uint64_t* begin_ = nullptr;  // Of the block's room.
  uint64_t* next_ = nullptr;
  uint64_t* end_ = nullptr;
};

}  // namespace bloomline::python
