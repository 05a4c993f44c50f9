// Lists of records that a later pass must treat specially.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>

#include "cli/records.h"
#include "cli/units.h"

namespace bloomline::cli {

struct Mark {
  uint64_t number = 0;  ///< The record's.
  uint64_t count = 0;   ///< How often its key occurs, where that was asked.
};

/// Marks in ascending order of their numbers, in about two bytes each.
class Marks {
 public:
  explicit Marks(const Spool::Settings& settings)
      : spool_(settings), buffer_(std::min(settings.memory, 64 * kKiB)) {}

  /// The marks of all the lists, which share no number.
  static Marks merge(std::span<const Marks> lists, const Spool::Settings& settings);

  [[nodiscard]] bool empty() const { return spool_.size() == 0; }

  void add(const Mark& mark) {
    spool_.append_number(mark.number - last_number_);
    spool_.append_number(mark.count);
    last_number_ = mark.number;
  }

  class Reader {
   public:
    explicit Reader(const Marks& marks) : reader_(marks.spool_, marks.buffer_) { advance(); }

    /// The next mark, if its number is below `end`.
    std::optional<Mark> take_below(uint64_t end) {
      if (next_.number >= end) return std::nullopt;
      const Mark mark = next_;
      advance();
      return mark;
    }

    /// `kEnd` after the last mark.
    [[nodiscard]] uint64_t next_number() const { return next_.number; }
    static constexpr uint64_t kEnd = UINT64_MAX;

   private:
    void advance();

    SpoolReader reader_;
    Mark next_;
  };

 private:
  Spool spool_;
  size_t buffer_;
  uint64_t last_number_ = 0;
};

}  // namespace bloomline::cli
