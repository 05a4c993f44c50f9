// How the caller hears of work in progress. The library itself prints nothing.
#pragma once

#include <cstdint>
#include <mutex>
#include <optional>
#include <string_view>

namespace bloomline::records {

/// Ignores everything. Override what you want to show. Calls come from one thread at a time.
class Observer {
 public:
  virtual ~Observer() = default;

  /// The stage named `label` has come `done` far, of `total` if that is known.
  virtual void advanced(std::string_view /*label*/, uint64_t /*done*/,
                        std::optional<uint64_t> /*total*/) {}
  virtual void stage_ended() {}
  /// Records are being typed at a terminal or printed on one, so nothing else should be drawn.
  virtual void terminal_taken() {}

  static Observer& none() {
    static Observer observer;
    return observer;
  }
};

/// One stage of long work, such as a pass over the input.
class Stage {
 public:
  Stage(Observer& observer, std::string_view label, std::optional<uint64_t> total)
      : observer_(observer), label_(label), total_(total) {}
  Stage(const Stage&) = delete;
  Stage& operator=(const Stage&) = delete;
  ~Stage() { observer_.stage_ended(); }

  void advance(uint64_t amount) {
    const std::lock_guard lock(mutex_);
    observer_.advanced(label_, done_ += amount, total_);
  }

 private:
  Observer& observer_;
  std::string_view label_;
  std::optional<uint64_t> total_;
  std::mutex mutex_;
  uint64_t done_ = 0;
};

}  // namespace bloomline::records
