// Turning keys that come in any portions into batches of a size that suits the engine.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

#include "bloomline/keys.h"

namespace bloomline::python {

/// Takes a batch, which lasts only for the call. It is called with the GIL held.
using Consumer = std::function<void(const Keys&)>;

/// Passes keys on in their order: large batches as they are, and the rest gathered as hashes.
class Feed {
 public:
  /// `held` is the kind of the filter that the keys are for.
  Feed(uint64_t seed, KeyKind held, Consumer consume)
      : seed_(seed), for_text_(held == KeyKind::kBytes), consume_(std::move(consume)) {}

  [[nodiscard]] uint64_t seed() const { return seed_; }

  /// Takes a batch. Needs the GIL, and checks for signals.
  void put(const Keys& keys);

  /// These take one key, and need no GIL. Call `flush_if_full` at least every `kRun` of them.
  template <Key T>
  void push(const T& key) {
    note(kind_of(key));
    hashes_.push_back(spec::hash(key, seed_));
  }
  void push_null() { push_marked(nulls_); }
  /// A NaN among Python objects is a key beside numbers. Beside text it is pandas' null.
  void push_nan() { push_marked(nans_); }

  /// These need the GIL, and check for signals.
  void flush_if_full();
  void flush();

  static constexpr size_t kRun = 4096;

 private:
  void note(KeyKind kind) {
    if (kind != kind_) [[unlikely]] {
      change_kind(kind);
    }
  }
  void change_kind(KeyKind kind);
  void gather(const Keys& keys);
  [[nodiscard]] bool nan_is_null() const { return for_text_ || kind_ == KeyKind::kBytes; }

  void push_marked(std::vector<size_t>& marks) {
    marks.push_back(hashes_.size());
    hashes_.push_back(0);
  }

  uint64_t seed_;
  bool for_text_;
  Consumer consume_;
  KeyKind kind_ = KeyKind::kNone;  // Of all keys gathered so far, NaNs aside.
  size_t passed_on_ = 0;
  std::vector<uint64_t> hashes_;
  std::vector<size_t> nulls_;  // Positions in `hashes_`.
  std::vector<size_t> nans_;
};

}  // namespace bloomline::python
