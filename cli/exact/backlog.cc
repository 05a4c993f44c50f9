#include "cli/exact/backlog.h"

#include <algorithm>

#include "cli/progress.h"

namespace bloomline::cli {
namespace {

// A block is kept as these numbers, an entry for each kept record, and the text of those records:
//
//   the file, the heading's number plus one if the block starts the file, the records, their bytes
//
// An entry is `size * 4` plus these bits. If records were left out before it, their number follows.
constexpr uint64_t kFollowsGap = 1;
constexpr uint64_t kIsWaiting = 2;
constexpr uint64_t kSizeUnit = 4;
constexpr size_t kBlockNumbers = 4;

constexpr size_t kBufferBytes = 64 * kKiB;

}  // namespace

Backlog::Backlog(Printer& printer, const std::filesystem::path& folder)
    : printer_(printer), file_(folder), tape_(file_, kBufferBytes) {}

void Backlog::add(Block& block) {
  printer_.decide_keyless(block);
  if (block.starts_file) remember_heading(block);
  const uint8_t selected = printer_.selected();
  const auto kept =
      static_cast<size_t>(std::ssize(block.flags) -
                          std::ranges::count(block.flags, static_cast<uint8_t>(1 - selected)));

  head_.resize((kBlockNumbers + 2 * kept) * kMostNumberBytes);
  char* out = put_number(block.file, head_.data());
  out = put_number(block.starts_file ? headings_.size() : 0, out);
  out = put_number(kept, out);
  for (size_t i = 0, next = 0; i < block.size(); ++i) {
    if (block.flags[i] == 1 - selected) continue;
    const size_t size = printer_.only_counts() ? 0 : block.record(i).size();
    out = put_number(size * kSizeUnit + (block.flags[i] > Sieve::kYes ? kIsWaiting : 0) +
                         (i > next ? kFollowsGap : 0),
                     out);
    if (i > next) out = put_number(i - next, out);
    next = i + 1;
    block.flags[i] = selected;
  }
  if (printer_.only_counts()) {
    block.text = {};
  } else {
    printer_.gather(block);
  }
  tape_.append({head_.data(), put_number(block.text.size(), out)}, block.text);
  ++blocks_;
}

void Backlog::remember_heading(const Block& block) {
  if (headings_.empty() || *headings_.back() != *block.heading) headings_.push_back(block.heading);
}

void Backlog::print(const Input& input, Sieve& sieve) {
  Progress progress("Writing", blocks_);
  Tape::Reader reader(tape_);
  Block block;
  for (uint64_t i = 0; i < blocks_; ++i) {
    block.file = reader.number();
    block.file_name = input.name(block.file);
    const uint64_t heading = reader.number();
    block.starts_file = heading > 0;
    if (block.starts_file) block.heading = headings_[heading - 1];
    const std::span answers = sieve.next_answers();
    const uint64_t selected = read_records(reader, answers, block);
    printer_.print(block, answers.size(), selected);
    progress.advance(1);
  }
}

// Makes the selected records the block's text, and returns their number.
uint64_t Backlog::read_records(Tape::Reader& reader, std::span<const uint64_t> answers,
                               Block& block) const {
  const uint64_t kept = reader.number();
  block.ends.resize(kept);
  block.flags.resize(kept);
  size_t row = 0;
  uint32_t end = 0;
  for (size_t i = 0; i < kept; ++i, ++row) {
    const uint64_t entry = reader.number();
    if ((entry & kFollowsGap) != 0) row += reader.number();
    block.ends[i] = end += entry / kSizeUnit;
    block.flags[i] = (entry & kIsWaiting) == 0 || answers[row] == printer_.selected() ? 1 : 0;
  }

  const std::string_view text = reader.bytes(reader.number());
  block.buffer.grow_to(text.size() + 1);
  char* out = block.buffer.data();
  uint32_t start = 0;
  for (size_t i = 0; i < kept; start = block.ends[i++]) {
    if (block.flags[i] != 0) out += text.copy(out, block.ends[i] - start, start);
  }
  block.text = {block.buffer.data(), out};
  return std::ranges::count(block.flags, 1);
}

}  // namespace bloomline::cli
