#include "exact/entry_reader.h"

#include <algorithm>
#include <bit>
#include <concepts>
#include <variant>

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace bloomline::exact {
namespace {

// Returns the rows as 64-bit words: in place if they already are, and else copied to `words`.
template <std::integral T>
const uint64_t* widen(const T* integers, Rows rows, uint64_t* __restrict words) {
  if (rows.picks != nullptr) {
    for (size_t i = 0; i < rows.count; ++i) words[i] = spec::canonical(integers[rows.picks[i]]);
    return words;
  }
  prefetch_later_rows(integers + rows.first, rows.count * sizeof(T));
  if constexpr (sizeof(T) == sizeof(uint64_t)) {
    return reinterpret_cast<const uint64_t*>(integers + rows.first);
  }
  for (size_t i = 0; i < rows.count; ++i) words[i] = spec::canonical(integers[rows.first + i]);
  return words;
}

// Returns the rows as 64-bit words, which may lie in `room`. Returns null unless the data is an
// array of integers, or of times whose nanoseconds all fit an `int64_t`.
template <class Data>
const uint64_t* array_words(const Data& data, Rows rows, uint64_t* room) {
  if constexpr (std::integral<Pointee<Data>>) {
    return widen(data, rows, room);
  } else if constexpr (OneOf<Data, Ticks<int32_t>, Ticks<int64_t>>) {
    const uint64_t* counts = widen(data.counts, rows, room);
    if (data.nanoseconds == 1) return counts;
    bool overflows = false;
    for (size_t i = 0; i < rows.count; ++i) {
      int64_t time = 0;
      overflows |= __builtin_mul_overflow(static_cast<int64_t>(counts[i]), data.nanoseconds, &time);
      room[i] = time;
    }
    return overflows ? nullptr : room;
  } else {
    return nullptr;
  }
}

// Returns the unsigned integers if they all fit an `int64_t`. If not, it gives `values` their words
// and forms, and returns null.
const uint64_t* words_if_signed(std::span<const uint64_t> words, Values& values) {
  uint64_t any_bits = 0;
  for (const uint64_t word : words) any_bits |= word;
  if (any_bits < spec::kSignBit) return words.data();
  for (size_t i = 0; i < words.size(); ++i) {
    values.words[i] = words[i];
    values.forms[i] = static_cast<Form>(static_cast<uint64_t>(Form::kSigned) + (words[i] >> 63));
  }
  return nullptr;
}

}  // namespace

const uint64_t* WordReader::read(const Run& run, size_t column) {
  if (!run.may_have_nulls(column)) {
    const Keys::Data& data = run.batch->columns()[column].data();
    const uint64_t* words = std::visit(
        [&](const auto& array) { return array_words(array, run.rows, values_.words); }, data);
    if (std::holds_alternative<const uint64_t*>(data)) {
      return words_if_signed({words, run.rows.count}, values_);
    }
    if (words != nullptr) return words;
  }
  run.batch->read(column, run.rows, values_);
  return values_.form_bits == Values::bit_of(Form::kSigned) ? values_.words : nullptr;
}

EntryReader::EntryReader(const Selection& selection, Lane lane, uint64_t seed)
    : selection_(selection),
      lane_(lane),
      layout_(layout_of(selection.input().type())),
      seed_(seed),
      entries_(arrays_.entries(slot_of(lane))) {}

// Reads the next entries, up to `kMostProbed`, from the start of `rows`, and moves `rows.begin` on.
void EntryReader::read(Range& rows) {
  entries_.size = entries_.source = 0;
  Selection::Picks picks;
  while (rows.size() > 0 && entries_.size + Values::kMost <= kMostProbed) {
    const Run run = selection_.take(rows, picks);
    if (run.rows.count == 0) continue;
    if (!read_words(run) && !read_many_words(run) && !read_strings_in_place(run)) read_encoded(run);
  }
}

void EntryReader::forget_strings() {
  strings_.rewind();
  is_borrowing_ = true;
}

// Reads keys of one or two numbers, and returns false for any other layout. Only the rare keys that
// belong in the string lane are encoded.
bool EntryReader::read_words(const Run& run) {
  if (selection_.input().is_encoded()) return false;
  if (layout_ != Layout::kNumber && layout_ != Layout::kTwoColumns) return false;
  const bool is_pair = layout_ == Layout::kTwoColumns;
  const uint64_t* firsts = columns_[0].read(run, 0);
  const uint64_t* seconds = is_pair ? columns_[1].read(run, 1) : nullptr;
  const size_t count = run.rows.count;
  const bool are_signed = firsts != nullptr && (!is_pair || seconds != nullptr);
  if (!are_signed ||
      !probes_.hash(firsts, seconds, seed_, {entries_.hashes + entries_.size, count})) {
    read_mixed_words(run, firsts, seconds);
    return true;
  }

  const Lane lane = is_pair ? kPairLane : kSignedLane;
  lanes_seen_ |= bit_of(lane);
  if (lane != lane_) return true;
  if (entries_.size == 0) entries_.source = std::bit_cast<uint64_t>(firsts);
  if (is_pair) std::copy_n(seconds, count, entries_.seconds + entries_.size);
  append_rows(run);
  return true;
}

// For a run whose keys are in several lanes. `firsts` and `seconds` are what the columns returned.
void EntryReader::read_mixed_words(const Run& run, const uint64_t* firsts,
                                   const uint64_t* seconds) {
  const size_t count = run.rows.count;
  const bool is_pair = layout_ == Layout::kTwoColumns;
  std::array<Lane, Values::kMost> lanes;
  std::fill_n(lanes.begin(), count, is_pair ? kPairLane : kSignedLane);
  const auto words_of = [&](const Values& values) {
    for (size_t i = 0; i < count; ++i) {
      const Lane other = is_pair ? kStringLane : lane_of(values.forms[i]);
      lanes[i] = values.forms[i] == Form::kSigned ? lanes[i] : other;
    }
    return values.words;
  };
  if (firsts == nullptr) firsts = words_of(columns_[0].values());
  if (is_pair && seconds == nullptr) seconds = words_of(columns_[1].values());
  std::array<uint64_t, Values::kMost> hashes;
  if (!probes_.hash(firsts, seconds, seed_, std::span(hashes).first(count))) {
    for (size_t i = 0; i < count; ++i) lanes[i] = hashes[i] != 0 ? lanes[i] : kStringLane;
  }

  Selection::Picks picks;
  size_t picked = 0;
  Lanes seen = 0;
  const Lane wanted = lane_;
  for (size_t i = 0; i < count; ++i) {
    picks[picked] = i;
    picked += lanes[i] == wanted ? 1 : 0;
    seen |= bit_of(lanes[i]);
  }
  lanes_seen_ |= seen;
  if (picked == 0) return;

  const Entries room = entries_.part(entries_.size, picked);
  const Rows rows = run.rows;
  for (size_t n = 0; n < picked; ++n) {
    room.hashes[n] = hashes[picks[n]];
    if (is_pair) room.seconds[n] = seconds[picks[n]];
    picks[n] = rows[picks[n]];
  }
  const Run part{run.batch, {0, picked, picks.data()}, run.chunk_start};
  wanted == kStringLane ? read_encoded(part) : append_rows(part);
}

// Reads keys of three or more columns whose parts are all words, or returns false. Such keys have
// one length, so they are encoded a column at a time, right where they are kept.
bool EntryReader::read_many_words(const Run& run) {
  const Input& input = selection_.input();
  if (layout_ != Layout::kOther || input.is_encoded() || !has_only_numbers(input.type())) {
    return false;
  }
  const size_t count = run.rows.count;
  const size_t key_bytes = run.batch->columns().size() * kEncodedWordBytes;
  strings_.reserve(count * key_bytes);
  char* const keys = strings_.take(0);
  for (size_t column = 0; column < run.batch->columns().size(); ++column) {
    const uint64_t* const words = columns_[0].read(run, column);
    const Values& mixed = columns_[0].values();
    if (words == nullptr && !std::all_of(mixed.forms, mixed.forms + count, is_word)) return false;
    char* part = keys + column * kEncodedWordBytes;
    for (size_t i = 0; i < count; ++i, part += key_bytes) {
      encode_word(words != nullptr ? Value{Form::kSigned, 0, words[i]}
                                   : Value{mixed.forms[i], 0, mixed.words[i]},
                  part);
    }
  }
  strings_.take(count * key_bytes);
  is_borrowing_ = false;
  append_strings(run, [=](size_t i) { return std::string_view(keys + i * key_bytes, key_bytes); });
  return true;
}

// Reads keys of one column of strings that need no change, or returns false.
bool EntryReader::read_strings_in_place(const Run& run) {
  const Batch& batch = *run.batch;
  if (layout_ != Layout::kOther || batch.columns().size() > 1 || batch.converts(0) ||
      run.rows.picks != nullptr) {
    return false;
  }
  return std::visit(
      [&]<class Data>(const Data data) {
        if constexpr (Strings<Data>) {
          append_strings(run, [data, first = run.rows.first](size_t i) {
            return std::string_view(data[first + i]);
          });
        }
        return Strings<Data>;
      },
      batch.keys().data());
}

void EntryReader::read_encoded(const Run& run) {
  const Values& keys = encoder_.encode(*run.batch, run.rows);
  const size_t first = entries_.size;
  if (layout_ == Layout::kOther) {
    append_strings(run, [&keys](size_t i) { return keys.bytes[i]; });
  } else {
    for (size_t i = 0; i < keys.size; ++i) {
      const std::string_view key = keys.bytes[i];
      const Route route = Route::of_encoded(key, layout_, seed_);
      const bool is_kept_string = route.lane == kStringLane && lane_ == kStringLane;
      append(run, i, is_kept_string ? Route::of_string(key, seed_) : route);
    }
  }
  if (lane_ == kStringLane && !encoder_.is_borrowed()) keep_strings_from(first);
}

// `Route::of_string` for a run, with XXH3 compiled into the loop.
template <class StringAt>
[[gnu::flatten]] void EntryReader::append_strings(const Run& run, const StringAt& string_at) {
  constexpr size_t kBytesAhead = 2048;  // Strings mostly lie in the order of their rows.
  uint64_t* __restrict hashes = entries_.hashes + entries_.size;
  uint64_t* __restrict addresses = entries_.seconds + entries_.size;
  const uint64_t seed = seed_;
  const uint64_t hash_bits = tuning().string_hash_bits;
  for (size_t i = 0, count = run.rows.count; i < count; ++i) {
    const std::string_view key = string_at(i);
    if (key.size() > kMostKeyBytes) throw_too_long(key.size());
    addresses[i] = address_of(key);
    __builtin_prefetch(bytes_at(addresses[i] + kBytesAhead));
    const uint64_t hash = XXH3_64bits_withSeed(key.data(), key.size(), seed);
    hashes[i] = string_hash(hash & hash_bits, key.size());
  }
  lanes_seen_ |= bit_of(kStringLane);
  append_rows(run);
}

// Copies the strings of the last entries out of the encoder, which will soon overwrite them.
void EntryReader::keep_strings_from(size_t first) {
  const Entries last = entries_.part(first, entries_.size - first);
  const size_t bytes = last.string_bytes();
  strings_.reserve(bytes);
  char* copy = strings_.take(bytes);
  for (size_t i = 0; i < last.size; ++i) {
    const std::string_view key = string_of(last.hashes[i], last.seconds[i]);
    last.seconds[i] = address_of(copy);
    copy += key.copy(copy, key.size());
  }
  is_borrowing_ = false;
}

// Makes an entry of each row of the run. Their words are already in place.
void EntryReader::append_rows(const Run& run) {
  run.write_rows(rows_.data() + entries_.size);
  entries_.size += run.rows.count;
}

}  // namespace bloomline::exact
