#include "bloomline/format.h"

#include <array>

#include "bloomline/errors.h"
#include "bloomline/message.h"

namespace bloomline::format {
namespace {

Header header_of(const Storage& storage) {
  return {Content::kFilter, storage.ledger().key_type(), storage.ledger().parameters()};
}

Ledger checked_ledger(const Reader& reader) {
  reader.expect(Content::kFilter);
  const Header& header = reader.header();
  try {
    validate(header.parameters);
  } catch (const ArgumentError& error) {
    reader.fail(message("is invalid: ", error.what()));
  }
  reader.expect_body_bytes(size_in_bytes(header.parameters.shape));
  return Ledger::of_unknown_fill(header.parameters, header.key_type);
}

}  // namespace

void save(const Storage& storage, const std::filesystem::path& path) {
  save(header_of(storage), std::array{std::as_bytes(storage.lines())}, path);
}

void write(const Storage& storage, std::span<std::byte> bytes) {
  write(header_of(storage), std::array{std::as_bytes(storage.lines())}, bytes);
}

Storage load(Reader reader) {
  Storage storage(checked_ledger(reader), Storage::ToOverwrite{});
  reader.read(std::as_writable_bytes(storage.writable_lines()));
  reader.finish();
  return storage;
}

Storage map(Reader reader) {
  const Ledger ledger = checked_ledger(reader);
  const std::shared_ptr file = reader.map();
  return {ledger, file, file->as<const Line>().last(ledger.shape().line_count).data()};
}

}  // namespace bloomline::format
