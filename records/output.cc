#include "bloomline/records/output.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <span>

#include "bloomline/records/observer.h"

namespace bloomline::records {

Output::Output(const std::optional<std::string>& path, Observer& observer) : observer_(observer) {
  if (path && *path != "-") {
    replacement_.emplace(*path);
  } else {
    standard_output_.emplace(dup(STDOUT_FILENO), "to standard output");
    is_terminal_ = isatty(STDOUT_FILENO) != 0;
  }
}

void Output::check_apart_from(const Input& input) const {
  if (standard_output_) input.check_not_standard_output();
}

void Output::write(std::string_view bytes) const {
  if (is_terminal_ && !bytes.empty()) observer_.terminal_taken();
  (replacement_ ? replacement_->file() : *standard_output_).write(std::as_bytes(std::span(bytes)));
}

void Output::commit() {
  if (replacement_) replacement_->commit();
}

ScanResult Printer::scan(const Input& input, const Pass& pass, std::vector<Step> steps) {
  steps.push_back(in_parallel([&](Block& block) {
    count_ += std::ranges::count(block.flags, static_cast<uint8_t>(select_));
    if (output_ != nullptr) gather(block);
  }));
  if (output_ == nullptr) return records::scan(input, pass, steps);

  output_->check_apart_from(input);
  steps.push_back(in_order([&](const Block& block) {
    output_->write(block.header);
    output_->write(block.text);
  }));
  ScanResult result = records::scan(input, pass, steps);
  for (const std::string& file : result.odd_files) {
    input.observer().warned(
        fmt::format("the columns of {} are not those of the header that was printed", file));
  }
  return result;
}

// Moves the selected records to the front of the buffer, and makes them the block's text.
void Printer::gather(Block& block) {
  char* out = block.buffer.data();
  std::string_view run;  // Neighbours are moved together.
  const auto move_run = [&] {
    if (!run.empty()) std::memmove(out, run.data(), run.size());
    out += run.size();
  };
  const auto selected = static_cast<uint8_t>(select_);
  const size_t size = block.size();
  for (size_t i = 0; i < size; ++i) {
    if (block.flags[i] != selected) continue;
    const std::string_view record = block.record(i);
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
