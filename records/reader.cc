#include "records/reader.h"

#include <bloomline/errors.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "records/delimiters.h"
#include "records/keys.h"

namespace bloomline::records {
namespace {

// A record takes about 64 bytes in a block's arrays, and more for a number or a typed column.
// This keeps the arrays to twice the block's text.
size_t block_bytes_per_record(const InputOptions& options) {
  if (!options.has_plain_keys()) return 32 + 48 * std::max<size_t>(1, options.columns.size());
  return options.notation(0) == Notation::kText ? 32 : 44;
}

std::span<char> room(Block& block, size_t from, size_t to) {
  block.buffer.grow_to(to + 1 + Block::kPadding);  // One for a missing last line feed.
  return block.buffer.span().subspan(from, to - from);
}

}  // namespace

Reader::Reader(const Input& input, Stage& stage, std::stop_token stop)
    : input_(input),
      read_ahead_(input, stage, std::move(stop)),
      type_(input.options().key_type),
      most_records_(std::max<size_t>(
          1, input.limits().block_bytes / block_bytes_per_record(input.options()))),
      read_size_(input.limits().block_bytes) {}

bool Reader::read(Block& block) {
  Layout::Frame frame;
  block.starts_file = false;
  while (frame.records == 0 && !block.starts_file) {
    if (stream_) {
      frame = fill(block);
    } else if (files_opened_ < input_.file_count()) {
      open_next_file();
      block.starts_file = true;  // It has no records, since the first may be long in coming.
      block.ends.clear();
    } else {
      return false;
    }
  }
  block.layout = layout_;
  block.heading = heading_;
  block.file = files_opened_ - 1;
  block.file_name = input_.name(block.file);
  block.index = index_++;
  block.text = {block.buffer.data(), frame.bytes};
  block.first_line = std::exchange(line_, line_ + frame.lines);
  block.first_number = std::exchange(number_, number_ + frame.records);
  block.skipped = false;
  return true;
}

void Reader::parse(Block& block, std::optional<uint64_t> seed) {
  block.layout->parse(block);
  make_keys(block, input_.options(), seed);
  if (!block.type) return;
  const std::lock_guard lock(type_mutex_);
  type_ = block.type_with(type_);
}

void Reader::finish() const {
  for (const auto& layout : to_finish_) layout->finish();
}

void Reader::open_next_file() {
  const size_t file = files_opened_++;
  stream_ = read_ahead_.open(file);
  Opening opening = open_layout(*stream_, input_, file);
  line_ = 1 + count_line_ends(opening.heading.text);
  layout_ = std::move(opening.layout);
  heading_ = std::make_shared<Heading>(std::move(opening.heading));
  std::erase_if(to_finish_, [](const auto& layout) { return layout->is_known_good(); });
  to_finish_.push_back(layout_);
}

// Reads until the block has a whole record, or the file ends.
Layout::Frame Reader::fill(Block& block) {
  const Limits& limits = input_.limits();
  Layout::Frame found;
  size_t size = 0;
  while (found.records == 0) {
    if (size > limits.record_bytes) input_.refuse_long_record(files_opened_ - 1, line_);
    const size_t count =
        size >= limits.block_bytes
            ? read_long_record(block, size)
            : stream_->read(room(block, size, size < read_size_ ? read_size_ : limits.block_bytes));
    if (count == 0) return frame_last_record(block, size);
    size += count;
    found = take_records(block, size, false);
  }

  // A block takes at most `most_records_`. If records are short, the next read is made smaller, so
  // that little has to be put back.
  if (!input_.options().raw) {
    const size_t likely_to_fit = found.bytes * most_records_ / found.records / 8 * 7;
    read_size_ = std::clamp<size_t>(likely_to_fit, 1, limits.block_bytes);
  }
  return found;
}

// Reads more of a record that is longer than a block. The caller searches the whole record again
// after each call, so each call reads an eighth more, which keeps the total time linear.
size_t Reader::read_long_record(Block& block, size_t size) {
  const size_t end = size + size / 8 + 1;
  input_.limits().before_long_record(end);
  const std::span step = room(block, size, end);
  const auto has_line_end = [](std::span<char> bytes) {
    return std::memchr(bytes.data(), '\n', bytes.size()) != nullptr;
  };
  const bool spans_lines = has_line_end(block.buffer.span().first(size));
  bool may_be_whole = false;
  size_t filled = 0;
  while (filled < step.size()) {
    const size_t count = stream_->read(step.subspan(filled));
    may_be_whole = may_be_whole || has_line_end(step.subspan(filled, count));
    filled += count;
    // The writer of a pipe may send no more until it has our answer.
    if (count == 0 || (may_be_whole && (!spans_lines || stream_->is_idle()))) break;
  }
  return filled;
}

Layout::Frame Reader::frame_last_record(Block& block, size_t size) {
  if (size == 0) {
    stream_.reset();
    return {};
  }
  const bool is_text = !input_.options().raw;
  if (is_text && block.buffer.data()[size - 1] != '\n') block.buffer.data()[size++] = '\n';
  const Layout::Frame found = take_records(block, size, true);
  if (found.records > 0) return found;
  throw Error(fmt::format("{}{}: {}", input_.name(files_opened_ - 1),
                          is_text ? fmt::format(", line {}", line_) : "",
                          layout_->explain_rest({block.buffer.data(), size})));
}

// Frames the whole records among the first `size` bytes of the buffer, and puts back the rest.
Layout::Frame Reader::take_records(Block& block, size_t size, bool is_last) {
  const Layout::Frame found =
      layout_->frame({block.buffer.data(), size}, is_last, most_records_, block.ends);
  if (found.records == 0) return found;
  if (!block.ends.empty() && block.ends[0] > input_.limits().record_bytes) {
    input_.refuse_long_record(files_opened_ - 1, line_);
  }
  stream_->put_back({block.buffer.data() + found.bytes, size - found.bytes});
  return found;
}

}  // namespace bloomline::records
