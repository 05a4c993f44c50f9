// Feeds the record reader arbitrary files. It must not crash, and must make the same of a file
// whatever the size of its blocks. The first byte chooses the options.
#include <bloomline/file.h>
#include <sys/mman.h>

#include <cstdint>
#include <cstdlib>
#include <span>
#include <string>

#include "records/stream.h"
#include "tests/cli/transcript.h"

namespace bloomline::cli {
namespace {

InputOptions options_for(uint8_t choice) {
  switch (choice) {
    case 'c':
      return {.columns = {"key"}};
    case 'q':
      return {.columns = {"key"}, .quoting = Quoting::kNever};
    case 'p':
      return {.columns = {"2"}, .no_header = true};
    case 'w':
      return {.format = Format::kTsv};
    case 'W':
      return {.whole_records = WholeRecords::kBelowHeader, .format = Format::kCsv};
    case 'R':
      return {.whole_records = WholeRecords::kRefused, .format = Format::kCsv};
    case 'o':
      return {.format = Format::kTsv, .is_only_file = true};
    case 'j':
      return {.format = Format::kJsonLines};
    case 'b':
      return {.format = Format::kLines};
    case 's':
      return {
          .columns = {"1", "3"}, .separator = ':', .quoting = Quoting::kAlways, .no_header = true};
    case 'm':
      return {.columns = {"key", "n"},
              .empty_is_null = true,
              .notations = {Notation::kText, Notation::kInteger}};
    case 'K':
      return {
          .columns = {"1"},
          .no_header = true,
          .key_file = KeyFile{.may_have_other_separator = true, .may_have_other_encoding = true},
          .encoding = "WINDOWS-1252"};
    case 'n':
      return {.columns = {"key"}, .notations = {Notation::kInteger}};
    case 'i':
      return {.notations = {Notation::kInteger}};
    case 'f':
      return {.notations = {Notation::kFloat}};
    case 't':
      return {.notations = {Notation::kTime}};
    case 'd':
      return {.notations = {Notation::kDecimal}};
    case 'x':
      return {.notations = {Notation::kHex}, .key_type = KeyType(ColumnType{Family::kHex})};
    case 'u':
      return {.notations = {Notation::kUuid}, .key_type = KeyType(ColumnType{Family::kUuids})};
    case 'k':
      return {.columns = {"key", "meta.time", "n"},
              .notations = {Notation::kText, Notation::kTime, Notation::kIntegerOrFloat},
              .key_type = KeyType(ColumnType{}, {.ignore_case = true, .trim = true})};
    case 'h':
      return {.columns = {"key"}, .header_row = 2};
    case 'l':
      return {.columns = {"key"}, .key_file = KeyFile{.may_be_list = true}};
    case 'e':
      return {.encoding = "SHIFT_JIS"};
    case 'r':
      return {.notations = {Notation::kInteger}, .raw = true};
    default:
      return {};
  }
}

// A few compressed bytes can stand for more records than a fuzzer has time or memory for.
bool is_too_large(const std::string& path, const InputOptions& options) try {
  Stage stage(Observer::none(), "", 0);
  const Input input({path}, options, {});
  const std::unique_ptr stream = input.open(0, stage, {});
  while (stream->fetch()) {
    if (stream->ahead().size() > 64 * kKiB) return true;
  }
  return false;
} catch (const Error&) {
  return false;
} catch (const std::bad_alloc&) {
  return true;
}

void check(uint8_t choice, std::span<const uint8_t> content) {
  const File file(memfd_create("fuzz", 0), "fuzz");
  file.write(std::as_bytes(content));
  const InputOptions options = options_for(choice);
  const std::string path = "/proc/self/fd/" + std::to_string(file.descriptor());
  if (is_too_large(path, options)) return;

  const Transcript whole = transcribe(path, options, {.threads = 1});
  const Transcript in_pieces =
      transcribe(path, options, {.threads = 1, .block_bytes = 8 + content.size() % 64});
  // The exact commands hash keys in another way, but must read the same.
  const Transcript exact = transcribe(path, options, {.threads = 1}, {"", std::nullopt});
  if (exact != whole) std::abort();
  // Of two faults in a file, the block size may decide which is met first.
  if (whole != in_pieces && !(whole.error && in_pieces.error)) std::abort();
}

}  // namespace
}  // namespace bloomline::cli

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer chose the name.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  if (size > 0) bloomline::cli::check(data[0], {data + 1, size - 1});
  return 0;
}
