#include "bloomline/set_file.h"

#include <algorithm>
#include <utility>

#include "bloomline/errors.h"
#include "bloomline/key_encoder.h"
#include "exact/saved_keys.h"
#include "exact/table.h"

namespace bloomline {
namespace {

// Large enough that system calls cost little, and small enough to stay in the L2 cache.
constexpr size_t kWriteBytes = 256 << 10;

// The number of columns if each of them takes integers or times, and else 0.
size_t count_word_columns(const KeyType& type) {
  const bool are_words = std::ranges::none_of(type.columns(), [](ColumnType column) {
    return column.is_undecided() || exact::holds_strings(column.family);
  });
  return are_words ? type.columns().size() : 0;
}

// Whether every part is of `Form::kSigned`. For most keys this replaces `is_encoded_key`.
bool are_signed_words(std::string_view key) {
  for (size_t at = 0; at < key.size(); at += kEncodedWordBytes) {
    if (static_cast<Form>(key[at]) != Form::kSigned) return false;
  }
  return true;
}

// Returns the size of the note.
uint64_t check_header(const format::Reader& reader) {
  reader.expect(format::Content::kSet);
  const Parameters& numbers = reader.header().parameters;
  const uint64_t keys = numbers.capacity;
  const uint64_t note_bytes = numbers.shape.seed;
  if (note_bytes > kMostNoteBytes ||
      numbers != exact::saved_set_header(reader.header().key_type, keys, note_bytes).parameters) {
    reader.fail("is invalid: its header has numbers that no set has");
  }
  if (note_bytes > reader.body_bytes() || keys > reader.body_bytes() - note_bytes) {
    reader.fail("is truncated: it is too short for its " + std::to_string(keys) + " keys");
  }
  return note_bytes;
}

}  // namespace

void SetWriter::append(std::string_view key) {
  if (key.size() > kMostKeyBytes) exact::throw_too_long(key.size());
  exact::append_saved_key(key, buffer_);
  ++size_;
  if (buffer_.size() >= kWriteBytes) flush();
}

void SetWriter::append_all(format::Reader set) {
  const uint64_t note_bytes = check_header(set);
  std::vector<std::byte> buffer(std::max(kWriteBytes, kMostNoteBytes));
  for (uint64_t left = set.body_bytes() - note_bytes; left > 0;) {
    const std::span piece = std::span(buffer).first(std::min<uint64_t>(left, buffer.size()));
    set.read(piece);
    writer_.append(piece);
    left -= piece.size();
  }
  set.read(std::span(buffer).first(note_bytes));
  set.finish();
  size_ += set.header().parameters.capacity;
}

void SetWriter::finish(const KeyType& key_type, std::string_view note) {
  if (note.size() > kMostNoteBytes) {
    throw ArgumentError("a saved set's note has at most " + std::to_string(kMostNoteBytes) +
                        " bytes, not " + std::to_string(note.size()));
  }
  buffer_ += note;
  flush();
  writer_.finish(exact::saved_set_header(key_type, size_, note.size()));
}

void SetWriter::flush() {
  writer_.append(std::as_bytes(std::span(buffer_)));
  buffer_.clear();
}

SetReader::SetReader(format::Reader reader, size_t buffer_bytes)
    : reader_(std::move(reader)),
      buffer_bytes_(std::max<size_t>(buffer_bytes, 16)),
      unread_bytes_(reader_.body_bytes() - check_header(reader_)) {}

std::span<const std::string_view> SetReader::next() {
  while (!is_finished_) {
    if (const size_t count = split_keys(); count > 0) return std::span(keys_).first(count);
    unread_bytes_ > 0 ? refill() : finish();
  }
  return {};
}

void SetReader::refill() {
  if (missing_bytes_ > unread_bytes_) refuse("a key is longer than the rest of the file");
  buffer_.erase(0, split_bytes_);
  split_bytes_ = 0;
  const size_t kept = buffer_.size();
  const size_t count = std::min(unread_bytes_, std::max<uint64_t>(buffer_bytes_, missing_bytes_));
  buffer_.resize(kept + count);
  reader_.read(std::as_writable_bytes(std::span(buffer_).subspan(kept)));
  unread_bytes_ -= count;
}

// Puts the next whole keys of the buffer at the start of `keys_`, and returns their number.
size_t SetReader::split_keys() {
  std::string_view rest = std::string_view(buffer_).substr(split_bytes_);
  const size_t most_keys = std::min(buffer_bytes_ / sizeof(std::string_view), rest.size());
  keys_.resize(std::max(keys_.size(), most_keys));
  const std::span keys = keys_;
  const size_t word_columns = count_word_columns(key_type());
  const size_t word_bytes = word_columns * kEncodedWordBytes;
  const bool expects_words = word_columns > 0 && exact::length_bytes(word_bytes) == 1;
  missing_bytes_ = 0;
  size_t count = 0;
  for (; count < keys.size(); ++count) {
    // The usual key has a known length, so the processor can start on the next before this one
    // loads.
    if (expects_words && rest.size() > word_bytes && rest[0] == static_cast<char>(word_bytes) &&
        are_signed_words({rest.data() + 1, word_bytes})) {
      keys[count] = {rest.data() + 1, word_bytes};
      rest.remove_prefix(1 + word_bytes);
      continue;
    }
    std::string_view after = rest;
    const std::optional<size_t> length = exact::take_length(after);
    if (length ? *length > kMostKeyBytes : after.size() >= kMostNumberBytes) {
      refuse("a key's length is malformed");
    }
    if (!length || *length > after.size()) {
      missing_bytes_ = length ? *length - after.size() : 0;
      break;
    }
    keys[count] = after.substr(0, *length);
    if (!is_encoded_key(keys[count], key_type())) refuse("a key does not suit the key type");
    rest = after.substr(*length);
  }
  split_bytes_ = buffer_.size() - rest.size();
  keys_read_ += count;
  return count;
}

void SetReader::finish() {
  if (split_bytes_ < buffer_.size() || keys_read_ != size()) {
    refuse("it does not have the " + std::to_string(size()) + " keys that its header states");
  }
  note_.resize(reader_.header().parameters.shape.seed);
  reader_.read(std::as_writable_bytes(std::span(note_)));
  reader_.finish();
  is_finished_ = true;
}

// Throws for an invalid file. A damaged file is far more likely than one that was written wrongly,
// so it first reads on to the end, and reports a wrong checksum if there is one.
void SetReader::refuse(std::string_view problem) {
  buffer_.resize(buffer_bytes_);
  for (uint64_t left = unread_bytes_ + reader_.header().parameters.shape.seed; left > 0;) {
    const std::span part = std::span(buffer_).first(std::min<uint64_t>(left, buffer_.size()));
    reader_.read(std::as_writable_bytes(part));
    left -= part.size();
  }
  reader_.finish();
  fail("is invalid: " + std::string(problem));
}

}  // namespace bloomline
