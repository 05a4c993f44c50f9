#include "cli/exact/suspects.h"

#include <bloomline/memory.h>

#include <algorithm>
#include <optional>
#include <vector>

#include "cli/progress.h"

namespace bloomline::cli {
namespace {

// A filter that is too small only makes more suspects, so these may be overfilled.
constexpr Options kLenient{.threads = 1, .allow_overfill = true};

// Ten bits a record: of those that occur once, about one in 600 becomes a suspect.
constexpr size_t kRecordsPerLine = 51;
// The suspects' filter has this many times fewer bits. It stays in memory beside the table.
constexpr size_t kSuspectsRatio = 4;
// Each takes a buffer and a file descriptor.
constexpr size_t kMostSlices = 128;

Filter filter_of(size_t bytes) {
  const auto lines = static_cast<uint32_t>(std::clamp<size_t>(bytes / sizeof(Line), 1, UINT32_MAX));
  return Filter::like(
      Parameters{.shape = {.line_count = lines}, .capacity = uint64_t{lines} * kRecordsPerLine});
}

// As much of `wanted` as takes no more than `room`, in whole pages.
size_t fit(size_t wanted, size_t room) {
  size_t bytes = std::min(wanted, room);
  while (Memory::footprint(bytes) > room) bytes -= bytes / 64 + 1;
  return bytes;
}

// Adds each hash to one filter, and those that it already had to another.
//
// Where the first filter would not fit, the hashes are put aside in slices, which then take turns
// in a smaller one. That spills 8 bytes a record, where an overfull filter would spill every key.
class RepeatFinder {
 public:
  RepeatFinder(uint64_t records, const Budget& budget)
      : RepeatFinder(records / kRecordsPerLine * sizeof(Line),
                     budget.working_bytes(budget.limits.record_bytes), budget.spill_spool) {}

  void take(std::span<const uint64_t> hashes, KeyKind kind) {
    kind_ = kind;
    if (slices_.empty()) return probe(hashes);
    for (const uint64_t hash : hashes) {
      // Mixed anew, since a slice must spread over all lines and patterns.
      Spool& slice = slices_[spec::line_index(spec::mix(hash), slices_.size())];
      slice.append({reinterpret_cast<const char*>(&hash), sizeof hash});
    }
  }

  Filter finish() && {
    Progress progress("Looking for repeats", slices_.size());
    for (; !slices_.empty(); slices_.pop_back()) {
      seen_.clear();
      probe_slice(slices_.back());
      progress.advance(1);
    }
    return std::move(suspects_);
  }

 private:
  RepeatFinder(size_t wanted, size_t room, const Spool::Settings& spool)
      : suspects_(filter_of(fit(wanted / kSuspectsRatio, room / 2))),
        seen_(filter_of(fit(wanted, room - Memory::footprint(suspects_.size_bytes())))) {
    // Half as full again as planned, a filter still does better than slices.
    if (wanted <= seen_.size_bytes() * 3 / 2) return;
    const size_t count = std::min(wanted / seen_.size_bytes() + 1, kMostSlices);
    while (slices_.size() < count) slices_.emplace_back(spool);
  }

  void probe(std::span<const uint64_t> hashes) {
    is_new_.resize(hashes.size());
    seen_.add_new(Keys::hashed(hashes, 0, kind_), is_new_, kLenient);
    repeats_.resize(hashes.size());
    size_t count = 0;
    for (size_t i = 0; i < hashes.size(); ++i) {
      repeats_[count] = hashes[i];
      count += 1 - is_new_[i];
    }
    suspects_.add(Keys::hashed(std::span(repeats_).first(count), 0, kind_), kLenient);
  }

  void probe_slice(const Spool& slice) {
    constexpr uint64_t kBatchBytes = 64 * kKiB;
    std::vector<uint64_t> hashes;
    for (uint64_t offset = 0; offset < slice.size(); offset += kBatchBytes) {
      const size_t bytes = std::min(kBatchBytes, slice.size() - offset);
      hashes.resize(bytes / sizeof(uint64_t));
      slice.read(offset, {reinterpret_cast<char*>(hashes.data()), bytes});
      probe(hashes);
    }
  }

  Filter suspects_;
  Filter seen_;
  KeyKind kind_ = KeyKind::kNone;
  std::vector<Spool> slices_;
  std::vector<uint8_t> is_new_;
  std::vector<uint64_t> repeats_;
};

uint64_t estimate_records(const Input& input, const Block& first) {
  // The first records may be unlike the rest. Taking them for no longer than this costs at most 1%
  // of the input's size in memory.
  constexpr size_t kLongestLikelyRecord = 128;
  return input.size().value() / std::min(first.text.size() / first.size(), kLongestLikelyRecord);
}

}  // namespace

Suspects find_suspects(Input& input, const Budget& budget, Hasher hasher) {
  input.make_repeatable(budget.large_spool);
  std::optional<RepeatFinder> finder;
  const Step take = in_order([&](const Block& block) {
    if (block.size() == 0) return;
    if (!finder) finder.emplace(estimate_records(input, block), budget);
    finder->take(block.hashes, block.kind);
  });
  ScanResult pass = scan(input, {.label = "Reading", .hasher = hasher}, {take});
  return {finder ? std::move(*finder).finish() : filter_of(0), std::move(pass)};
}

}  // namespace bloomline::cli
