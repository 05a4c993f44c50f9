#include "exact/sieve_level.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <mutex>
#include <string>
#include <utility>

#include "exact/crew.h"
#include "exact/probes.h"

namespace bloomline::exact {
namespace {

using Goal = Sieve::Goal;
using Place = KeyTable::Place;

// A key's route is one byte: a verdict, or one of these, which name a tape of `answer_tapes_`.
constexpr uint8_t kInTable = Sieve::kOpen + 1;  // The table is counting the key.
constexpr uint8_t kFirstPartition = kInTable + 1;
constexpr size_t kMostPartitions = 256 - kFirstPartition;

// With smaller buffers the system calls cost more than a further level would.
constexpr size_t kLeastBufferBytes = 4 << 10;
// Larger ones save no time.
constexpr size_t kMostBufferBytes = 64 << 10;
// The tapes of routes and of counts each get one part in this many of the buffer memory, so that a
// small job needs no file.
constexpr size_t kRouteShare = 8;

// What a key takes in a table beside its bytes.
constexpr size_t kTableBytesPerKey = 48;

size_t count_partitions(const Sieve::Settings& settings, std::optional<uint64_t> expected_bytes) {
  const size_t affordable = settings.buffer_bytes / kLeastBufferBytes;
  const size_t needed = 2 * expected_bytes.value_or(SIZE_MAX / 2) / (settings.table_bytes + 1);
  return std::clamp<size_t>(std::min(affordable, needed), 4, kMostPartitions);
}

// The lane comes from the lowest bits of a hash, which neither a table nor a partition depends on.
size_t lane_of(uint64_t hash, size_t lanes) { return (hash & UINT16_MAX) * lanes >> 16; }

size_t count_open(std::span<const uint8_t> verdicts) {
  // 32 bits, so that the loop vectorises well. An overflow would only cost time.
  uint32_t count = 0;
  for (const uint8_t verdict : verdicts) count += verdict == Sieve::kOpen ? 1 : 0;
  return count;
}

// The place of the first open verdict from `first` on, or the size if there is none.
size_t next_open(std::span<const uint8_t> verdicts, size_t first) {
  const std::string_view bytes(reinterpret_cast<const char*>(verdicts.data()), verdicts.size());
  return std::min(bytes.find(Sieve::kOpen, first), bytes.size());
}

uint64_t load_count(const char* value) {
  uint64_t count = 0;
  std::memcpy(&count, value, sizeof count);
  return count;
}

template <class Answer>
void append_answers(std::span<const Answer> answers, Tape& tape) {
  constexpr size_t kRun = 64;
  std::array<char, kRun * kMostNumberBytes> digits;
  for (size_t first = 0; first < answers.size(); first += kRun) {
    char* end = digits.data();
    for (const uint64_t answer : answers.subspan(first, std::min(kRun, answers.size() - first))) {
      end = put_number(answer, end);
    }
    tape.append({digits.data(), end});
  }
}

}  // namespace

SieveLevel::SieveLevel(Goal goal, Sieve::Settings settings, unsigned depth,
                       std::optional<uint64_t> expected_bytes)
    : goal_(goal),
      settings_(std::move(settings)),
      depth_(depth),
      partition_count_(count_partitions(settings_, expected_bytes)),
      buffer_bytes_(std::min(kMostBufferBytes, settings_.buffer_bytes / kRouteShare *
                                                   (kRouteShare - 2) / partition_count_)),
      lanes_(settings_.lanes),
      file_(settings_.folder),
      routes_(file_, settings_.buffer_bytes / kRouteShare) {
  if (lanes_.empty() || (lanes_.size() > 1 && goal != Goal::kRepeats)) {
    throw ArgumentError("a sieve has one lane, or for kRepeats one or more");
  }
  for (Lane& lane : lanes_) {
    KeyTable& table =
        lane.table.emplace(settings_.table_bytes / lanes_.size(),
                           goal == Goal::kCounts ? sizeof(uint64_t) : 0, settings_.threads);
    table.reserve(settings_.expected_keys / lanes_.size());
    totals_.bytes += table.size_bytes();
  }
}

// Replaces each open verdict of the lane by `judge(place)`.
template <class Judge>
void SieveLevel::look_up(HashedKeys keys, std::span<uint8_t> verdicts, unsigned lane, bool inserts,
                         const Judge& judge) {
  if (!lanes_[lane].table) return;
  KeyTable& table = *lanes_[lane].table;
  std::array<Place, kMostProbed> places;
  const auto search = [&](HashedKeys run) {
    if (!inserts) return table.find(run.keys, run.hashes, places);
    const size_t keys_before = table.size();
    const size_t bytes_before = table.size_bytes();
    table.insert(run.keys, run.hashes, places);
    totals_.keys += table.size() - keys_before;
    totals_.bytes += table.size_bytes() - bytes_before;
    if (table.is_full()) totals_.is_full = true;
  };

  const size_t lanes = lanes_.size();
  const size_t open = count_open(verdicts);
  if (lanes == 1 && open == verdicts.size()) {
    for (size_t first = 0; first < keys.size(); first += kMostProbed) {
      const size_t count = std::min(kMostProbed, keys.size() - first);
      search({keys.keys.subspan(first, count), keys.hashes.subspan(first, count)});
      for (size_t i = 0; i < count; ++i) verdicts[first + i] = judge(places[i]);
    }
    return;
  }

  const bool are_few_open = open < verdicts.size() / 16;
  std::array<size_t, kMostProbed> rows;
  std::array<std::string_view, kMostProbed> open_keys;
  std::array<uint64_t, kMostProbed> open_hashes;
  for (size_t row = 0; row < keys.size();) {
    // A branch on each verdict would often be mispredicted, so skip rows only if few are open.
    size_t count = 0;
    for (; row < keys.size() && count < kMostProbed; ++row) {
      if (are_few_open) {
        row = next_open(verdicts, row);
        if (row == keys.size()) break;
      }
      rows[count] = row;
      const size_t is_ours = lanes == 1 || lane_of(keys.hashes[row], lanes) == lane ? 1 : 0;
      count += is_ours & (verdicts[row] == Sieve::kOpen ? 1 : 0);
    }
    for (size_t i = 0; i < count; ++i) {
      open_keys[i] = keys.keys[rows[i]];
      open_hashes[i] = keys.hashes[rows[i]];
    }
    search({std::span(open_keys).first(count), std::span(open_hashes).first(count)});
    for (size_t i = 0; i < count; ++i) verdicts[rows[i]] = judge(places[i]);
  }
}

void SieveLevel::list(HashedKeys keys, std::span<uint8_t> verdicts) {
  for (unsigned lane = 0; lane < lane_count(); ++lane) {
    look_up(keys, verdicts, lane, true,
            [](Place place) { return place.value == nullptr ? Sieve::kOpen : Sieve::kYes; });
  }
  if (!totals_.is_full) return;
  for (size_t i = 0; i < keys.size(); ++i) {
    if (verdicts[i] == Sieve::kOpen) spill_listed(keys.keys[i], keys.hashes[i]);
  }
}

void SieveLevel::compare(HashedKeys keys, std::span<uint8_t> verdicts, unsigned lane) {
  switch (goal_) {
    case Goal::kRepeats: {
      const std::optional<KeyTable>& table = lanes_[lane].table;
      const bool was_full = table && table->is_full();
      size_t asked = 0;
      size_t missed = 0;
      look_up(keys, verdicts, lane, true, [&](Place place) -> uint8_t {
        ++asked;
        missed += place.value == nullptr ? 1 : 0;
        return place.value == nullptr ? Sieve::kOpen : static_cast<uint8_t>(!place.is_new);
      });
      if (was_full && asked > 0) lanes_[lane].count_searches(asked, missed);
      return;
    }
    case Goal::kMembers:
      return look_up(keys, verdicts, lane, false,
                     [miss = has_spilled_listed_ ? Sieve::kOpen : Sieve::kNo](Place place) {
                       return place.value == nullptr ? miss : Sieve::kYes;
                     });
    case Goal::kCounts:
      return look_up(keys, verdicts, lane, true, [](Place place) {
        if (place.value == nullptr) return Sieve::kOpen;
        const uint64_t count = load_count(place.value) + 1;
        std::memcpy(place.value, &count, sizeof count);
        return place.is_new ? kInTable : Sieve::kNo;
      });
  }
}

void SieveLevel::Lane::count_searches(size_t asked, size_t missed) {
  // Spilling a key takes about as long as this many searches that miss.
  constexpr uint64_t kSearchesPerSpill = 4;
  lately_asked += asked;
  lately_missed += missed;
  if (lately_asked < table.value().size() / 2) return;
  is_wasteful = (lately_asked - lately_missed) * kSearchesPerSpill < lately_asked;
  lately_asked = lately_missed = 0;
}

bool SieveLevel::defer(HashedKeys keys, std::span<uint8_t> verdicts) {
  if (next_open(verdicts, 0) < verdicts.size()) {
    make_partitions();
    for (size_t i = 0; i < keys.size(); ++i) {
      if (verdicts[i] == Sieve::kOpen) verdicts[i] = spill_asked(keys.keys[i], keys.hashes[i]);
    }
  } else if (deferred_batches_ == 0 && goal_ != Goal::kCounts) {
    return false;
  }
  record_routes(verdicts);
  ++deferred_batches_;
  return true;
}

// The table's keys are spilled after keys that came later. That is harmless, since a key that is in
// the table has never been spilled, and order matters only among equal keys.
void SieveLevel::shrink(size_t table_bytes) {
  if (!lanes_[0].table) return;
  bool fits = true;
  for (Lane& lane : lanes_) {
    lane.table.value().lower_limit(table_bytes / lanes_.size());
    fits = fits && lane.table.value().size_bytes() <= table_bytes / lanes_.size();
  }
  if (fits) return;
  for (const Lane& lane : lanes_) {
    lane.table.value().for_each([&](std::string_view key, const char* /*value*/) {
      uint64_t hash = 0;
      settings_.hash({&key, 1}, depth_, {&hash, 1});
      spill_listed(key, hash);
    });
  }
  free_tables();
}

void SieveLevel::free_tables() {
  for (Lane& lane : lanes_) lane.table.reset();
  totals_.keys = totals_.bytes = 0;
  totals_.is_full = true;
}

void SieveLevel::make_partitions() {
  partitions_.reserve(partition_count_);
  while (partitions_.size() < partition_count_) partitions_.emplace_back(file_, buffer_bytes_);
}

// A partition depends on the low half of a hash, since a table uses the high half.
size_t SieveLevel::partition_of(uint64_t hash) const {
  return (hash & UINT32_MAX) * partition_count_ >> 32;
}

void SieveLevel::spill_listed(std::string_view key, uint64_t hash) {
  if (!std::exchange(has_spilled_listed_, true)) make_partitions();
  Partition& partition = partitions_[partition_of(hash)];
  if (!partition.ends_with(key, hash)) partition.add(key, hash, Role::kListed);
}

// Returns the key's route.
uint8_t SieveLevel::spill_asked(std::string_view key, uint64_t hash) {
  const size_t number = partition_of(hash);
  Partition& partition = partitions_[number];
  const bool is_same_as_last = partition.ends_with(key, hash);
  if (is_same_as_last && goal_ == Goal::kRepeats) return Sieve::kYes;
  if (!is_same_as_last || !partition.ask_again()) partition.add(key, hash, Role::kAsked);
  return kFirstPartition + number;
}

// A batch is stored as a number, and then a route for each key. The number is twice the batch's
// size, plus one if all keys have the same route. Then that route is stored only once.
void SieveLevel::record_routes(std::span<const uint8_t> routes) {
  const std::string_view bytes(reinterpret_cast<const char*>(routes.data()), routes.size());
  const bool are_alike = !bytes.empty() && bytes.starts_with(bytes.substr(1));
  std::array<char, kMostNumberBytes> digits{};
  char* const end = put_number(2 * bytes.size() + (are_alike ? 1 : 0), digits.data());
  routes_.append({digits.data(), end}, are_alike ? bytes.substr(0, 1) : bytes);
}

// The table lists its keys in the order of their first occurrences, and so do the routes.
void SieveLevel::record_counts() {
  lanes_[0].table.value().for_each([&](std::string_view /*key*/, const char* value) {
    const uint64_t count = load_count(value);
    append_answers(std::span(&count, 1), answer_tapes_[0]);
  });
}

void SieveLevel::finish(size_t memory, const std::function<void(uint64_t, uint64_t)>& progress) {
  if (deferred_batches_ == 0) return free_tables();
  answer_tapes_.emplace_back(file_, settings_.buffer_bytes / kRouteShare);
  if (goal_ == Goal::kCounts) record_counts();
  free_tables();

  uint64_t total_bytes = 0;
  size_t longest_key = 1;
  for (Partition& partition : partitions_) {
    partition.seal();
    answer_tapes_.emplace_back(file_, buffer_bytes_);
    total_bytes += partition.size_bytes();
    longest_key = std::max(longest_key, partition.longest_key());
  }
  // A thread holds the key that it is reading, and its table must have room for one.
  const auto threads =
      static_cast<unsigned>(std::clamp<size_t>(memory / (4 * longest_key), 1, settings_.threads));
  std::mutex reporting;
  uint64_t done_bytes = 0;
  Crew({}).run(partitions_.size(), threads, [&](size_t number, unsigned /*worker*/) {
    answer_partition(number, memory / threads);
    const std::lock_guard lock(reporting);
    if (progress) progress(done_bytes += partitions_[number].size_bytes(), total_bytes);
  });

  route_reader_.emplace(routes_);
  for (const Tape& tape : answer_tapes_) answer_readers_.emplace_back(tape);
}

void SieveLevel::answer_partition(size_t number, size_t memory) {
  const Partition& partition = partitions_[number];
  if (partition.keys() == 0) return;
  // The partitions' buffers are free by now, and the threads share their memory.
  Sieve::Settings settings = settings_;
  settings.table_bytes = memory - std::min(memory / 2, partition.longest_key());
  settings.buffer_bytes = std::max<size_t>(settings_.buffer_bytes / 2 / settings_.threads, 1024);
  settings.threads = settings.lanes = 1;
  settings.expected_keys = std::min<uint64_t>(keys_per_partition_, partition.keys());
  // A lower level never gives up its table, even if few keys hit. So each level answers some keys,
  // and the recursion ends whatever the hashes are.
  SieveLevel below(goal_, settings, depth_ + 1,
                   partition.size_bytes() + partition.keys() * kTableBytesPerKey);

  Tape& answers = answer_tapes_[1 + number];
  std::vector<uint64_t> hashes;
  std::vector<uint8_t> verdicts;
  partition.for_each_run([&](std::span<const std::string_view> run, Role role) {
    hashes.resize(run.size());
    settings_.hash(run, below.depth_, hashes);
    verdicts.assign(run.size(), Sieve::kOpen);
    if (role == Role::kListed) return below.list({run, hashes}, verdicts);
    below.compare({run, hashes}, verdicts);
    if (!below.defer({run, hashes}, verdicts)) append_answers<uint8_t>(verdicts, answers);
  });
  keys_per_partition_ = below.totals_.keys.load();
  below.finish(memory, {});
  while (below.deferred_batches_ > 0) append_answers(below.next_answers(), answers);
  answers.seal();
}

std::span<const uint64_t> SieveLevel::next_answers() {
  if (deferred_batches_ == 0) return {};
  --deferred_batches_;
  Tape::Reader& reader = route_reader_.value();
  const uint64_t header = reader.number();
  const size_t step = 1 - header % 2;
  answers_.resize(header / 2);
  const char* route = reader.bytes(step == 0 ? 1 : answers_.size()).data();
  for (uint64_t& answer : answers_) {
    const auto code = static_cast<uint8_t>(*route);
    answer = code < kInTable ? code : answer_readers_[code - kInTable].number();
    route += step;
  }
  return answers_;
}

}  // namespace bloomline::exact
