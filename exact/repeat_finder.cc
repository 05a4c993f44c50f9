#include "bloomline/repeat_finder.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "bloomline/memory.h"
#include "exact/crew.h"

namespace bloomline {
namespace {

constexpr Options kAllowOverfill{.threads = 1, .allow_overfill = true};

// Ten bits a key. Of the keys that occur once, about one in 600 then becomes a suspect.
constexpr size_t kKeysPerLine = 51;
// The suspects' filter is for one key in this many. It stays in memory beside the sieve's table.
constexpr size_t kSuspectsRatio = 4;

// A hash's first byte picks its slice, and its next four bytes go to that slice's tape. That keeps
// 40 bits, so among a billion keys, one in 1,000 becomes a suspect by sharing them with another.
constexpr size_t kSlices = 256;
constexpr unsigned kDroppedBits = 24;
constexpr size_t kMostSliceBuffer = 32 << 10;

// How many hashes are handled at a time, in arrays on the stack.
constexpr size_t kRun = 4096;

Keys as_keys(std::span<const uint64_t> hashes) { return Keys::hashed(hashes, 0, KeyKind::kBytes); }

Parameters parameters_for(uint64_t keys, size_t most_bytes) {
  size_t bytes = std::min(HashFilter::bytes_for(keys), most_bytes);
  while (Memory::footprint(bytes) > most_bytes) bytes -= bytes / 64 + 1;
  const auto lines = static_cast<uint32_t>(std::clamp<size_t>(bytes / sizeof(Line), 1, UINT32_MAX));
  return {.shape = {.line_count = lines}, .capacity = uint64_t{lines} * kKeysPerLine};
}

template <class Visit>
void for_each_run(size_t size, const Visit& visit) {
  for (size_t first = 0; first < size; first += kRun) visit(first, std::min(kRun, size - first));
}

// Packs the hashes whose flags are `wanted`, with no branch on a flag.
std::span<const uint64_t> pick(std::span<const uint64_t> hashes, const uint8_t* flags,
                               uint8_t wanted, std::array<uint64_t, kRun>& picked) {
  size_t count = 0;
  for (size_t i = 0; i < hashes.size(); ++i) {
    picked[count] = hashes[i];
    count += flags[i] == wanted ? 1 : 0;
  }
  return std::span(picked).first(count);
}

}  // namespace

HashFilter::HashFilter(uint64_t keys, size_t most_bytes)
    : filter_(Filter::like(parameters_for(keys, most_bytes))) {}

size_t HashFilter::bytes_for(uint64_t keys) { return (keys / kKeysPerLine + 1) * sizeof(Line); }

void HashFilter::add(std::span<const uint64_t> hashes) {
  filter_.add(as_keys(hashes), kAllowOverfill);
}

size_t HashFilter::add_new(std::span<const uint64_t> hashes, std::span<uint8_t> is_new) {
  return filter_.add_new(as_keys(hashes), is_new, kAllowOverfill);
}

void HashFilter::flag(std::span<const uint64_t> hashes, std::span<uint8_t> flags) const {
  filter_.contains(as_keys(hashes), flags, kAllowOverfill);
}

size_t HashFilter::size_bytes() const { return Memory::footprint(filter_.size_bytes()); }

RepeatFinder::RepeatFinder(const Settings& settings)
    : settings_(settings),
      suspects_(std::in_place, settings.keys / (settings.takes_outsiders ? 1 : kSuspectsRatio),
                settings.memory / 2) {
  settings_.memory -= std::min(settings.memory, size_bytes());
  // Even with 50% more keys than it has room for, one filter is faster than slices on disk.
  is_sliced_ =
      !settings.takes_outsiders && HashFilter::bytes_for(settings.keys) > settings_.memory * 3 / 2;
  if (!is_sliced_) {
    // Outsiders may far outnumber the keys, and each false positive among them must be compared. So
    // for them the filter is larger.
    seen_.emplace(settings.takes_outsiders ? settings.keys * 3 / 2 : settings.keys,
                  settings_.memory);
    return;
  }
  file_.emplace(settings.folder);
  const size_t buffer_bytes = std::clamp<size_t>(settings_.memory / kSlices, 64, kMostSliceBuffer);
  while (slices_.size() < kSlices) slices_.push_back({Tape(*file_, buffer_bytes)});
}

void RepeatFinder::add(std::span<const uint64_t> hashes) {
  if (seen_) {
    return for_each_run(hashes.size(), [&](size_t first, size_t count) {
      probe(hashes.subspan(first, count), *seen_);
    });
  }
  for (const uint64_t hash : hashes) {
    Slice& slice = slices_[hash >> (32 + kDroppedBits)];
    if (hash == slice.last && hash == slice.before_last) continue;
    slice.before_last = std::exchange(slice.last, hash);
    const auto bits = static_cast<uint32_t>(hash >> kDroppedBits);
    std::memcpy(slice.tape.extend(sizeof bits), &bits, sizeof bits);
  }
}

void RepeatFinder::add_outsiders(std::span<const uint64_t> hashes, std::span<uint8_t> flags) {
  seen_.value().flag(hashes, flags);
  std::array<uint64_t, kRun> hits;
  for_each_run(hashes.size(), [&](size_t first, size_t count) {
    // Where outsiders are many, few of them are hits.
    const std::string_view run(reinterpret_cast<const char*>(&flags[first]), count);
    size_t found = 0;
    for (size_t i = run.find(1); i < count; i = run.find(1, i + 1))
      hits[found++] = hashes[first + i];
    const std::lock_guard lock(suspecting_);
    suspects_.value().add(std::span(hits).first(found));
  });
}

// For up to `kRun` hashes.
void RepeatFinder::probe(std::span<const uint64_t> hashes, HashFilter& seen) {
  std::array<uint8_t, kRun> is_new;
  std::array<uint64_t, kRun> picked;
  const size_t distinct = seen.add_new(hashes, std::span(is_new).first(hashes.size()));
  const std::span repeats = pick(hashes, is_new.data(), 0, picked);
  const std::lock_guard lock(suspecting_);
  distinct_keys_ += distinct;
  repeated_keys_ += suspects_.value().add_new(repeats, std::span(is_new).first(repeats.size()));
}

void RepeatFinder::probe_slice(size_t number) {
  const Tape& tape = slices_[number].tape;
  HashFilter seen(tape.size() / sizeof(uint32_t), settings_.memory / settings_.threads);
  std::array<uint64_t, kRun> hashes;
  Tape::Reader reader(tape);
  for (std::string_view chunk; !(chunk = reader.next_chunk()).empty();) {
    for_each_run(chunk.size() / sizeof(uint32_t), [&](size_t first, size_t count) {
      for (size_t i = 0; i < count; ++i) {
        uint32_t bits = 0;
        std::memcpy(&bits, &chunk[(first + i) * sizeof bits], sizeof bits);
        hashes[i] = spec::mix(uint64_t{number} << 32 | bits);
      }
      probe(std::span(hashes).first(count), seen);
    });
  }
}

void RepeatFinder::finish() {
  seen_.reset();
  if (is_sliced_) {
    for (Slice& slice : slices_) slice.tape.seal();
    // One slice is a fair sample of the keys, and tells whether the others are worth the time.
    probe_slice(0);
  }
  if (are_most_repeated()) {
    suspects_.reset();
  } else if (is_sliced_) {
    exact::Crew({}).run(kSlices - 1, settings_.threads,
                        [&](size_t task, unsigned /*worker*/) { probe_slice(task + 1); });
  }
  slices_.clear();
  file_.reset();
}

void RepeatFinder::flag(std::span<const uint64_t> hashes, std::span<uint8_t> flags) const {
  if (!suspects_) {
    std::ranges::fill(flags, 1);
  } else if (!is_sliced_) {
    suspects_->flag(hashes, flags);
  } else {
    std::array<uint64_t, kRun> kept;
    for_each_run(hashes.size(), [&](size_t first, size_t count) {
      for (size_t i = 0; i < count; ++i) kept[i] = spec::mix(hashes[first + i] >> kDroppedBits);
      suspects_->flag(std::span(kept).first(count), flags.subspan(first, count));
    });
  }
}

}  // namespace bloomline
