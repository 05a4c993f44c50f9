#include "records/file_names.h"

#include <algorithm>
#include <initializer_list>

#include "bloomline/records/compression.h"
#include "bloomline/records/text.h"

namespace bloomline::records {
namespace {

bool has_extension(std::string_view path, std::initializer_list<std::string_view> extensions) {
  const size_t dot = path.rfind('.');
  return dot != std::string_view::npos && std::ranges::any_of(extensions, [&](auto extension) {
           return equal_ignoring_case(path.substr(dot + 1), extension);
         });
}

std::string_view without_compression(std::string_view path) {
  return compression_named(path) == Compression::kNone ? path : path.substr(0, path.rfind('.'));
}

}  // namespace

Compression compression_named(std::string_view path) {
  if (has_extension(path, {"gz", "gzip"})) return Compression::kGzip;
  if (has_extension(path, {"zst", "zstd"})) return Compression::kZstd;
  if (has_extension(path, {"xz"})) return Compression::kXz;
  if (has_extension(path, {"bz2", "bzip2"})) return Compression::kBzip2;
  return Compression::kNone;
}

std::optional<Format> format_named(std::string_view path) {
  path = without_compression(path);
  if (has_extension(path, {"csv"})) return Format::kCsv;
  if (has_extension(path, {"tsv", "tab"})) return Format::kTsv;
  if (has_extension(path, {"jsonl", "ndjson", "json"})) return Format::kJsonLines;
  return std::nullopt;
}

bool names_foreign_format(std::string_view path) {
  return has_extension(without_compression(path),
                       {"7z", "arrow", "avro", "br", "feather", "lz4", "lzma", "npy", "ods", "orc",
                        "parquet", "snappy", "tar", "tgz", "xls", "xlsx", "zip"});
}

}  // namespace bloomline::records
