#include "exact/input.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "bloomline/errors.h"
#include "bloomline/key_encoder.h"

namespace bloomline::exact {

Input::Input(std::span<const Keys> chunks, KeyType held, Batch::Use use, Crew& crew)
    : type_(std::move(held)) {
  chunks_.reserve(chunks.size());
  for (const Keys& keys : chunks) {
    if (keys.lacks_values()) {
      throw ArgumentError(
          "exact answers compare values, but these keys are only hashes; pass the keys themselves, "
          "or implement Column in place of KeySource");
    }
    crew.check_interrupt();
    std::unique_ptr<Batch> batch;
    try {
      batch = std::make_unique<Batch>(keys, type_, use, crew.thread_limit());
    } catch (const MalformedKeyError& error) {
      throw MalformedKeyError(error.what(), size() + error.row());
    }
    type_ = batch->type();
    const Range rows{size(), size() + keys.size()};
    if (rows.size() > 0) chunks_.push_back({std::move(batch), rows, &keys});
  }
  if (chunks_.size() > 1) adopt(type_, crew);
}

Input::Input(std::span<const std::string_view> encoded, KeyType type)
    : type_(std::move(type)), is_encoded_(true) {
  if (encoded.empty()) return;
  chunks_.push_back(
      {std::make_unique<Batch>(encoded, KeyType(), Batch::Use::kQuery), {0, encoded.size()}});
}

void Input::adopt(const KeyType& type, Crew& crew) {
  for (Chunk& chunk : chunks_) {
    if (!needs_reencoding(chunk.batch->type(), type)) continue;
    crew.check_interrupt();
    chunk.batch =
        std::make_unique<Batch>(*chunk.keys, type, Batch::Use::kQuery, crew.thread_limit());
  }
  type_ = type;
}

const Input::Chunk& Input::chunk_at(size_t row) const {
  return *std::partition_point(chunks_.begin(), chunks_.end(),
                               [&](const Chunk& chunk) { return chunk.rows.end <= row; });
}

bool Run::may_have_nulls(size_t column) const {
  const Keys& keys = batch->columns()[column];
  if (batch->columns().size() == 1 || !keys.has_validity()) return false;
  if (rows.picks != nullptr) return true;
  for (size_t done = 0; done < rows.count; done += 64) {
    const size_t width = std::min<size_t>(64, rows.count - done);
    if (keys.valid_bits(rows.first + done, width) != ~uint64_t{0} >> (64 - width)) return true;
  }
  return false;
}

void Run::write_rows(uint16_t* numbers) const {
  const size_t mask = tuning().block_rows - 1;
  if (rows.picks == nullptr) {
    auto number = static_cast<uint16_t>((chunk_start + rows.first) & mask);
    for (size_t i = 0; i < rows.count; ++i) numbers[i] = number++;
  } else {
    for (size_t i = 0; i < rows.count; ++i) numbers[i] = (chunk_start + rows.picks[i]) & mask;
  }
}

Range Sample::window_in(size_t stretch) const {
  // The two samples swap sides at random, or keys that come in cycles could keep them apart.
  const size_t side = (spec::mix(~stretch) + half_) % 2;
  const size_t place = side * places_ + spec::mix(2 * stretch + half_ + 1) % places_;
  const size_t first = stretch * stretch_rows() + place * width_;
  return {first, first + width_};
}

Range Sample::window_from(size_t row) const {
  const size_t stretch = row / stretch_rows();
  const Range window = window_in(stretch);
  return row < window.end ? Range{std::max(row, window.begin), window.end} : window_in(stretch + 1);
}

size_t Sample::count_before(size_t row) const {
  const size_t stretch = row / stretch_rows();
  const Range window = window_in(stretch);
  return stretch * width_ + std::clamp(row, window.begin, window.end) - window.begin;
}

Selection Selection::within(const Sample& sample) const {
  Selection some = *this;
  some.sample_ = sample;
  some.count_ = sample.count_before(input_->size());
  return some;
}

Run Selection::take(Range& rows, Picks& picks) const {
  const Input::Chunk& chunk = input_->chunk_at(rows.begin);
  const Keys& keys = chunk.batch->keys();
  const size_t start = chunk.rows.begin;
  const size_t first = rows.begin;
  const size_t end = std::min(rows.end, chunk.rows.end);
  if (marked_ == nullptr && !sample_ && !keys.has_validity()) {
    rows.begin = std::min(end, first + Values::kMost);
    return {chunk.batch.get(), {first - start, rows.begin - first}, start};
  }

  const uint64_t* const marks = marked_ != nullptr ? marked_->words().data() : nullptr;
  size_t count = 0;
  size_t row = first;
  while (row < end && count + 64 <= picks.size()) {
    const Range window = sample_ ? sample_->window_from(row) : Range{row, end};
    row = std::min(window.begin, end);
    if (row == end) break;
    const size_t width = std::min({64 - row % 64, end - row, window.size()});
    uint64_t bits = marks != nullptr ? marks[row / 64] >> row % 64 : ~uint64_t{0};
    if (bits != 0) bits &= keys.valid_bits(row - start, width);
    for (; bits != 0; bits &= bits - 1) picks[count++] = row - start + std::countr_zero(bits);
    row += width;
  }
  rows.begin = row;
  const bool is_all = count == row - first;
  return {chunk.batch.get(), {first - start, count, is_all ? nullptr : picks.data()}, start};
}

}  // namespace bloomline::exact
