#include "cli/exact/suspects.h"

#include <bloomline/memory.h>

#include <algorithm>
#include <optional>
#include <vector>

namespace bloomline::cli {
namespace {

// A filter that is too small only makes more suspects, so these may be overfilled.
constexpr Options kLenient{.threads = 1, .allow_overfill = true};

// Ten bits a record: of those that occur once, about one in 600 becomes a suspect.
constexpr size_t kRecordsPerLine = 51;
// The suspects' filter is this many times smaller. It stays in memory beside the table.
constexpr size_t kSuspectsRatio = 4;

// The first records may be unlike the rest. Taking them for no longer than this costs at most 1% of
// the input's size in memory.
constexpr size_t kLongestLikelyRecord = 128;

Filter filter_of(size_t lines) {
  const auto line_count = static_cast<uint32_t>(std::clamp<size_t>(lines, 1, UINT32_MAX));
  return Filter::like(Parameters{.shape = {.line_count = line_count},
                                 .capacity = uint64_t{line_count} * kRecordsPerLine});
}

size_t lines_for(const Input& input, const Block& first, const Budget& budget) {
  const size_t record_bytes = std::min(first.text.size() / first.size(), kLongestLikelyRecord);
  const size_t wanted = input.size().value() / record_bytes / kRecordsPerLine;
  // With the suspects' filter, and each rounded up to whole pages, this takes all there is.
  size_t most = budget.working_bytes(budget.limits.record_bytes);
  const size_t room = most;
  while (Memory::footprint(most) + Memory::footprint(most / kSuspectsRatio) > room)
    most -= most / 16;
  return std::min(wanted, most / sizeof(Line));
}

}  // namespace

Suspects find_suspects(Input& input, const Budget& budget, Hasher hasher) {
  input.make_repeatable(budget.input_spool);
  std::optional<Filter> seen;
  Filter suspects = filter_of(1);

  const Step flag_new = in_order([&](Block& block) {
    block.skipped = block.size() == 0;
    if (block.skipped) return;
    if (!seen) {
      const size_t lines = lines_for(input, block, budget);
      seen = filter_of(lines);
      suspects = filter_of(lines / kSuspectsRatio);
    }
    seen->add_new(block.keys_with_blanks(), block.flags, kLenient);
  });
  const Step drop_new = in_parallel([](Block& block) {
    size_t kept = 0;
    for (size_t i = 0; i < block.flags.size(); ++i) {
      block.hashes[kept] = block.hashes[i];
      kept += 1 - block.flags[i];
    }
    block.hashes.resize(kept);
  });
  const Step note_rest =
      in_order([&](const Block& block) { suspects.add(block.keys_with_blanks(), kLenient); });

  ScanResult pass = scan(input, {.label = "Looking for repeats", .hasher = hasher},
                         {flag_new, drop_new, note_rest});
  return {std::move(suspects), std::move(pass)};
}

}  // namespace bloomline::cli
