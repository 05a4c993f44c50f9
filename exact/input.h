// The keys of one call, checked and brought to one type, with their rows numbered across chunks.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "bloomline/batch.h"
#include "bloomline/chunks.h"
#include "bloomline/parallel.h"
#include "exact/bitmap.h"
#include "exact/crew.h"

namespace bloomline::exact {

/// The chunks must outlive the input.
class Input {
 public:
  /// Throws as `Batch` does, and `ArgumentError` for keys that are only hashes.
  Input(std::span<const Keys> chunks, KeyType held, Batch::Use use, Crew& crew);

  /// Keys of this type that are already encoded.
  Input(std::span<const std::string_view> encoded, KeyType type);

  /// The type of a set that holds both its own keys and these.
  [[nodiscard]] const KeyType& type() const { return type_; }
  [[nodiscard]] bool is_encoded() const { return is_encoded_; }
  [[nodiscard]] size_t size() const { return chunks_.empty() ? 0 : chunks_.back().rows.end; }

  /// Reads the keys as `type` from now on, where `type` is `type()` combined with that of later
  /// keys. For example, a column of NaN becomes a column of nulls once it has met text.
  void adopt(const KeyType& type, Crew& crew);

  struct Chunk {
    std::unique_ptr<Batch> batch;
    Range rows;
    const Keys* keys = nullptr;  ///< As they were given, unless they are encoded.
  };

  [[nodiscard]] std::span<const Chunk> chunks() const { return chunks_; }
  [[nodiscard]] const Chunk& chunk_at(size_t row) const;

 private:
  std::vector<Chunk> chunks_;  // Without the empty ones.
  KeyType type_;
  bool is_encoded_ = false;
};

/// Rows of one chunk, none of them null.
struct Run {
  const Batch* batch;
  Rows rows;
  size_t chunk_start;

  /// Whether a column of these rows may have a null. Part of a compound key can be null though the
  /// key is not.
  [[nodiscard]] bool may_have_nulls(size_t column) const;

  /// Writes the number of each row, counted from the start of its block.
  void write_rows(uint16_t* numbers) const;
};

/// Rows spread evenly, but at random. The input is cut into stretches of equal length, and the
/// sample has one window of `width` neighbouring rows in each.
class Sample {
 public:
  /// About `count` windows among `rows` rows. Two samples that differ only in `half`, which is 0 or
  /// 1, have no row in common.
  Sample(size_t rows, size_t count, size_t width = 1, size_t half = 0)
      : width_(width), places_(std::max<size_t>(rows / width / count / 2, 1)), half_(half) {}

  /// What is left of the window that has `row`, or else the next window.
  [[nodiscard]] Range window_from(size_t row) const;
  /// The number of sampled rows before `row`.
  [[nodiscard]] size_t count_before(size_t row) const;

 private:
  [[nodiscard]] size_t stretch_rows() const { return 2 * places_ * width_; }
  [[nodiscard]] Range window_in(size_t stretch) const;

  size_t width_;
  size_t places_;  // How many windows would fit in half a stretch.
  size_t half_;
};

/// The rows of an input that a step looks at: all of them, those that a bitmap marks, or a sample
/// of either.
class Selection {
 public:
  Selection(const Input& input) : input_(&input), count_(input.size()) {}
  Selection(const Input& input, const Bitmap& marked, const Crew& crew)
      : input_(&input), marked_(&marked), count_(marked.count(crew)) {}

  /// Those of the selected rows that are in the sample. Its counts take in the unmarked ones too.
  [[nodiscard]] Selection within(const Sample& sample) const;

  [[nodiscard]] const Input& input() const { return *input_; }
  /// Null if no bitmap was given.
  [[nodiscard]] const Bitmap* marked() const { return marked_; }
  /// The number of selected rows, nulls included.
  [[nodiscard]] size_t count() const { return count_; }
  /// The same, among rows that start and end at a block or at the end of the input.
  [[nodiscard]] size_t count_in(Range rows) const {
    if (sample_) return sample_->count_before(rows.end) - sample_->count_before(rows.begin);
    return marked_ != nullptr ? marked_->count_in(rows) : rows.size();
  }

  using Picks = std::array<uint64_t, Values::kMost>;

  /// Takes rows off the front of `rows`, which must have some, and returns those of them that are
  /// selected and not null. The result may use `picks`, and may have no rows.
  Run take(Range& rows, Picks& picks) const;

  /// Calls `visit(run)` for the selected rows that are not null, until that returns false. Returns
  /// whether it got to the end.
  template <class Visit>
  bool for_each_run(Range rows, const Visit& visit) const {
    Picks picks;
    while (rows.size() > 0) {
      const Run run = take(rows, picks);
      if (run.rows.count > 0 && !visit(run)) return false;
    }
    return true;
  }

 private:
  const Input* input_;
  const Bitmap* marked_ = nullptr;
  std::optional<Sample> sample_;
  size_t count_;
};

/// A range of rows cut into *blocks* of `Tuning::block_rows`, the unit that one thread takes at a
/// time. The range must start at a multiple of that size.
class Blocks {
 public:
  explicit Blocks(Range rows) : rows_(rows) {}

  [[nodiscard]] size_t size() const { return divide_up(rows_.size(), block_rows_); }
  Range operator[](size_t block) const {
    const size_t begin = rows_.begin + block * block_rows_;
    return {begin, std::min(begin + block_rows_, rows_.end)};
  }

 private:
  Range rows_;
  size_t block_rows_ = tuning().block_rows;
};

}  // namespace bloomline::exact
