#include "records/reader.h"

#include <bloomline/errors.h>
#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "bloomline/records/text.h"
#include "records/line_ends.h"
#include "records/numbers.h"

namespace bloomline::records {
namespace {

// A record takes about 64 bytes in a block's arrays. This keeps them to twice its text.
constexpr size_t kBlockBytesPerRecord = 32;

std::span<char> room(Block& block, size_t from, size_t to) {
  block.buffer.grow_to(to + 1 + Block::kPadding);  // One for a missing last line feed.
  return block.buffer.span().subspan(from, to - from);
}

}  // namespace

Reader::Reader(const Input& input, Stage& stage, std::stop_token stop)
    : input_(input),
      stage_(stage),
      stop_(std::move(stop)),
      most_records_(std::max<size_t>(1, input.limits().block_bytes / kBlockBytesPerRecord)),
      read_size_(input.limits().block_bytes) {}

bool Reader::read(Block& block) {
  Layout::Frame frame;
  while (frame.records == 0 && header_.empty()) {
    if (stream_) {
      frame = fill(block);
    } else if (layouts_.size() < input_.file_count()) {
      open_next_file();
      block.ends.clear();
    } else {
      return false;
    }
  }
  block.layout = layouts_.back();
  block.file_name = input_.name(layouts_.size() - 1);
  block.header = std::exchange(header_, {});
  block.text = {block.buffer.data(), frame.bytes};
  block.first_line = std::exchange(line_, line_ + frame.lines);
  block.first_number = std::exchange(number_, number_ + frame.records);
  block.skipped = false;
  return true;
}

void Reader::parse(Block& block) const {
  block.layout->parse(block);
  const InputOptions& options = input_.options();
  if (!options.raw && options.type != Notation::kText) parse_numbers(block, options.type);
}

void Reader::finish() const {
  for (const auto& layout : layouts_) layout->finish();
}

void Reader::open_next_file() {
  const size_t file = layouts_.size();
  stream_ = input_.open(file, stage_, stop_);
  Opening opening = open_layout(*stream_, input_, file);
  layouts_.push_back(std::move(opening.layout));
  line_ = 1 + count_line_ends(opening.header);
  if (opening.columns.empty()) return;
  if (columns_.empty()) {
    header_ = std::move(opening.header);
    columns_ = std::move(opening.columns);
  } else if (!std::ranges::equal(columns_, opening.columns, equal_ignoring_case)) {
    odd_files_.push_back(input_.name(file));
  }
}

// Reads until the block has a whole record, or the file ends.
Layout::Frame Reader::fill(Block& block) {
  const Limits& limits = input_.limits();
  Layout::Frame found;
  size_t size = 0;
  while (found.records == 0) {
    if (size > limits.record_bytes) input_.refuse_long_record(layouts_.size() - 1, line_);
    const size_t count =
        size >= limits.block_bytes
            ? read_long_record(block, size)
            : stream_->read(room(block, size, size < read_size_ ? read_size_ : limits.block_bytes));
    if (count == 0) return frame_last_record(block, size);
    size += count;
    found = frame(block, size);
  }
  if (!block.ends.empty() && block.ends[0] > limits.record_bytes) {
    input_.refuse_long_record(layouts_.size() - 1, line_);
  }
  stream_->put_back({block.buffer.data() + found.bytes, size - found.bytes});

  // Where records are short, a full read would hold more than a block takes, only to be put back.
  if (!input_.options().raw) {
    const size_t likely_to_fit = found.bytes * most_records_ / found.records / 8 * 7;
    read_size_ = std::clamp<size_t>(likely_to_fit, 1, limits.block_bytes);
  }
  return found;
}

// Each step is framed anew, so the steps grow with the record, which keeps the time linear.
size_t Reader::read_long_record(Block& block, size_t size) {
  const std::span step = room(block, size, size + size / 8 + 1);
  size_t filled = 0;
  while (filled < step.size()) {
    const size_t count = stream_->read(step.subspan(filled));
    if (count == 0) break;
    filled += count;
  }
  return filled;
}

Layout::Frame Reader::frame_last_record(Block& block, size_t size) {
  stream_.reset();
  if (size == 0) return {};
  const bool is_text = !input_.options().raw;
  if (is_text && line_ == 1 && has_only_returns({block.buffer.data(), size})) {
    input_.observer().warned(fmt::format("{} {}", input_.name(layouts_.size() - 1), kOnlyReturns));
  }
  if (is_text) block.buffer.data()[size++] = '\n';
  const Layout::Frame found = frame(block, size);
  if (found.records > 0) return found;
  throw Error(fmt::format("{}{}: {}", input_.name(layouts_.size() - 1),
                          is_text ? fmt::format(", line {}", line_) : "",
                          layouts_.back()->explain_rest({block.buffer.data(), size})));
}

Layout::Frame Reader::frame(Block& block, size_t size) const {
  return layouts_.back()->frame({block.buffer.data(), size}, most_records_, block.ends);
}

}  // namespace bloomline::records
