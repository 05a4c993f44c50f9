// Where a set keeps the bytes of its strings.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "bloomline/memory.h"

namespace bloomline::exact {

/// Bytes never move or change once they are written, so a copy shares those that are already there.
class Store {
 public:
  Store() = default;
  Store(const Store& other) : chunks_(other.chunks_), earlier_bytes_(other.size_bytes()) {}
  Store(Store&& other) noexcept = default;
  Store& operator=(Store&& other) noexcept = default;

  /// Makes sure that `take` can give out this many bytes.
  void reserve(size_t bytes) {
    if (!room_.empty() && bytes <= room_.size() - used_) return;
    constexpr size_t kLeastChunk = 1 << 10;
    constexpr size_t kAmpleChunk = 64 << 20;  // Pages take up room only as they are written.
    const size_t ample = std::clamp(size_bytes() + room_.size(), kLeastChunk, kAmpleChunk);
    const size_t size = std::max(bytes, ample);
    chunks_.push_back(std::make_shared<Memory>(size));
    earlier_bytes_ += std::exchange(used_, 0);
    room_ = chunks_.back()->as<char>();
  }

  /// Several threads may call it at once.
  char* take(size_t bytes) { return room_.data() + std::atomic_ref(used_).fetch_add(bytes); }

  /// Takes back all bytes, and keeps the last chunk for the next. Not for a store that was copied.
  void rewind() {
    if (chunks_.size() > 1) chunks_.erase(chunks_.begin(), chunks_.end() - 1);
    used_ = earlier_bytes_ = 0;
  }

  [[nodiscard]] size_t size_bytes() const { return earlier_bytes_ + used_; }

 private:
  std::vector<std::shared_ptr<const Memory>> chunks_;
  std::span<char> room_;
  size_t used_ = 0;  // Of `room_`.
  size_t earlier_bytes_ = 0;
};

}  // namespace bloomline::exact
