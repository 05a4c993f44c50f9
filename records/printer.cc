#include "bloomline/records/printer.h"

#include <algorithm>
#include <cstring>

namespace bloomline::records {

ScanResult Printer::scan(const Input& input, const Pass& pass, std::vector<Step> steps) {
  prepare(input);
  steps.push_back(in_parallel([&](Block& block) {
    decide_keyless(block);
    read_count_ += block.size();
    count_ += std::ranges::count(block.flags, selected());
    if (destination_ != nullptr) gather(block);
  }));
  if (destination_ != nullptr) {
    steps.push_back(in_order([&](const Block& block) { destination_->print(block); }));
  }
  return records::scan(input, pass, steps);
}

// Checks again once the input is repeatable, since the headers of its pipes can then be read too.
void Printer::prepare(const Input& input) {
  if (is_prepared_ && was_repeatable_ == input.is_repeatable()) return;
  if (destination_ != nullptr) destination_->prepare(input);
  is_prepared_ = true;
  was_repeatable_ = input.is_repeatable();
}

void Printer::decide_keyless(Block& block) {
  if (keyless_ == Keyless::kAsFlagged || !block.blank_is_null || block.validity.empty()) return;
  uint64_t count = 0;
  for (size_t i = 0; i < block.size(); ++i) {
    if (!block.key(i).empty()) continue;
    block.flags[i] = keyless_ == Keyless::kKeep ? selected() : 1 - selected();
    ++count;
  }
  keyless_count_ += count;
}

void Printer::print(const Block& block, uint64_t read, uint64_t selected) {
  read_count_ += read;
  count_ += selected;
  if (destination_ != nullptr) destination_->print(block);
}

void Printer::gather(Block& block) const {
  char* out = block.buffer.data();
  std::string_view run;  // Neighbours are moved together.
  const auto move_run = [&] {
    if (!run.empty()) std::memmove(out, run.data(), run.size());
    out += run.size();
  };
  const uint8_t wanted = selected();
  const std::span<const uint8_t> flags = block.flags;
  const std::string_view* const records = block.is_raw() ? nullptr : block.records.data();
  for (size_t i = 0; i < flags.size(); ++i) {
    if (flags[i] != wanted) continue;
    const std::string_view record = records != nullptr ? records[i] : block.record(i);
    if (record.data() == run.data() + run.size()) {
      run = {run.data(), run.size() + record.size()};
    } else {
      move_run();
      run = record;
    }
  }
  move_run();
  block.text = {block.buffer.data(), out};
}

}  // namespace bloomline::records
