#include "bloomline/set.h"

#include <algorithm>
#include <optional>
#include <string>
#include <utility>

#include "bloomline/key_encoder.h"
#include "bloomline/set_file.h"
#include "exact/saved_keys.h"
#include "exact/tables.h"

namespace bloomline {
namespace {

using exact::Bitmap;
using exact::Crew;
using exact::Input;
using exact::Tables;
using exact::with_memory_errors;

// Calls `take(input)` for batches of the tables' keys, re-encoded from one type to another.
template <class Take>
void for_each_batch(const Tables& tables, const KeyType& from, const KeyType& to,
                    const Take& take) {
  constexpr size_t kBatchKeys = 1 << 16;
  const bool is_changed = needs_reencoding(from, to);
  const auto arena = std::make_unique<Arena>();
  std::vector<std::string_view> keys;
  const auto flush = [&] {
    take(Input(keys, to));
    keys.clear();
    arena->clear();
  };
  tables.for_each(from, [&](std::string_view key) {
    if (!is_changed) {
      keys.push_back(arena->copy(key));
    } else if (const std::optional<std::string> changed = reencode(key, from, to)) {
      keys.push_back(arena->copy(*changed));
    }
    if (keys.size() == kBatchKeys) flush();
  });
  flush();
}

// The same keys under type `to`, or null if the tables serve that type as they are.
std::unique_ptr<Tables> reencoded(const Tables& tables, const KeyType& from, const KeyType& to,
                                  Crew& crew) {
  if (!needs_reencoding(from, to)) return nullptr;
  auto changed = std::make_unique<Tables>();
  for_each_batch(tables, from, to,
                 [&](const Input& keys) { changed->insert_all_or_none(keys, {}, crew); });
  return changed;
}

}  // namespace

// NOLINTNEXTLINE(modernize-pass-by-value): a key type is copied once for each set.
Set::Set(const KeyType& key_type) : key_type_(key_type), tables_(std::make_unique<Tables>()) {}

Set Set::from_keys(const Chunks& keys, const KeyOptions& key_options, const Options& options) {
  Set set(key_options);
  set.add(keys, options);
  return set;
}

Set::Set(const Set& other)
    : key_type_(other.key_type_),
      tables_(with_memory_errors([&] { return std::make_unique<Tables>(*other.tables_); })) {}

Set& Set::operator=(const Set& other) { return *this = Set(other); }
Set::Set(Set&& other) noexcept = default;
Set& Set::operator=(Set&& other) noexcept = default;
Set::~Set() = default;

void Set::add(const Chunks& keys, const Options& options) { add(keys, Answers{}, options); }

size_t Set::add_new(const Chunks& keys, Flags is_new, const Options& options) {
  return add(keys, Answers::checked(Answers::Form::kFlags, is_new.bytes(), keys.size()), options);
}

size_t Set::add(const Chunks& keys, Answers answers, const Options& options) {
  return with_memory_errors([&] {
    Crew crew(options);
    const Input input(keys.each(), key_type_, Batch::Use::kAdd, crew);
    KeyType type = input.type();
    std::optional<Bitmap> is_new;
    if (answers.form != Answers::Form::kCountOnly) is_new.emplace(input.size());

    std::unique_ptr<Tables> changed = reencoded(*tables_, key_type_, type, crew);
    (changed ? changed : tables_)
        ->insert_all_or_none(input, {is_new ? &*is_new : nullptr, exact::kAbsent}, crew);
    if (changed) tables_ = std::move(changed);
    key_type_ = std::move(type);
    return is_new ? is_new->deliver(answers, crew) : 0;
  });
}

size_t Set::contains(const Chunks& keys, Flags hits, const Options& options) const {
  return query(keys, Answers::checked(Answers::Form::kFlags, hits.bytes(), keys.size()), options);
}

size_t Set::contains_bitmap(const Chunks& keys, std::span<uint8_t> bitmap,
                            const Options& options) const {
  return query(keys, Answers::checked(Answers::Form::kBitmap, bitmap, keys.size()), options);
}

size_t Set::count(const Chunks& keys, const Options& options) const {
  return query(keys, {}, options);
}

std::vector<uint64_t> Set::indices(const Chunks& keys, const Options& options) const {
  return with_memory_errors([&] {
    return hit_indices(keys.size(), [&](std::span<uint8_t> bitmap) {
      return contains_bitmap(keys, bitmap, options);
    });
  });
}

size_t Set::query(const Chunks& keys, Answers answers, const Options& options) const {
  return with_memory_errors([&] {
    Crew crew(options);
    const Input input(keys.each(), key_type_, Batch::Use::kQuery, crew);
    const std::unique_ptr<Tables> changed = reencoded(*tables_, key_type_, input.type(), crew);
    Bitmap hits(input.size());
    (changed ? changed : tables_)->find(input, hits, crew);
    return hits.deliver(answers, crew);
  });
}

bool Set::add_word(Form form, uint64_t word) {
  return with_memory_errors([&] { return tables_->insert_word(form, word); });
}

bool Set::add_string(std::string_view key) {
  return with_memory_errors([&] { return tables_->insert_string(key); });
}

bool Set::has_word(Form form, uint64_t word) const { return tables_->has_word(form, word); }

bool Set::has_string(std::string_view key) const { return tables_->has_string(key); }

void Set::clear() { *this = Set(key_type_.emptied()); }

size_t Set::size() const { return tables_->size(); }

size_t Set::size_bytes() const { return tables_->size_bytes(); }

void Set::save(const std::filesystem::path& path) const {
  with_memory_errors([&] {
    AtomicFile file(path);
    SetWriter writer(file.file(), key_type_);
    tables_->for_each(key_type_, [&](std::string_view key) { writer.append(key); });
    writer.finish(key_type_);
    file.commit();
  });
}

std::vector<std::byte> Set::to_bytes() const {
  auto bytes = with_memory_errors([&] { return std::vector<std::byte>(saved_size()); });
  write(bytes);
  return bytes;
}

void Set::write(std::span<std::byte> bytes) const {
  with_memory_errors([&] {
    std::string body;
    body.reserve(bytes.size());
    tables_->for_each(key_type_, [&](std::string_view key) { exact::append_saved_key(key, body); });
    const std::span<const std::byte> piece = std::as_bytes(std::span(body));
    format::write(exact::saved_set_header(key_type_, size(), 0), {&piece, 1}, bytes);
  });
}

uint64_t Set::saved_size() const {
  uint64_t bytes = format::body_offset(key_type_);
  tables_->for_each(key_type_, [&](std::string_view key) {
    bytes += exact::length_bytes(key.size()) + key.size();
  });
  return bytes;
}

Set Set::load(const std::filesystem::path& path, const Options& options) {
  return with_memory_errors([&] { return read(format::Reader(path), options); });
}

Set Set::from_bytes(std::span<const std::byte> bytes, const Options& options) {
  return with_memory_errors([&] { return read(format::Reader(bytes), options); });
}

Set Set::read(format::Reader file, const Options& options) {
  constexpr size_t kBufferBytes = 4 << 20;  // Enough keys at a time for several threads.
  const size_t buffer_bytes = std::min<uint64_t>(kBufferBytes, 2 * file.body_bytes() + 1024);
  SetReader reader(std::move(file), buffer_bytes);
  Set set(reader.key_type());
  Crew crew(options);
  for (std::span keys = reader.next(); !keys.empty(); keys = reader.next()) {
    set.tables_->insert_all_or_none(Input(keys, set.key_type_), {}, crew);
  }
  if (set.size() != reader.size()) reader.fail("is invalid: it has a key twice");
  return set;
}

bool operator==(const Set& left, const Set& right) {
  const auto family_of = [](ColumnType column) { return column.family; };
  const KeyType& type = left.key_type_;
  if (left.size() != right.size() || type.text() != right.key_type_.text()) return false;
  if (left.empty()) return true;
  if (!std::ranges::equal(type.columns(), right.key_type_.columns(), {}, family_of, family_of) ||
      exact::layout_of(type) != exact::layout_of(right.key_type_)) {
    return false;
  }
  return with_memory_errors([&] {
    Crew crew({});
    size_t shared = 0;
    for_each_batch(*left.tables_, type, type, [&](const Input& keys) {
      Bitmap hits(keys.size());
      right.tables_->find(keys, hits, crew);
      shared += hits.count(crew);
    });
    return shared == left.size();
  });
}

}  // namespace bloomline
