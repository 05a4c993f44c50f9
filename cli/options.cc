#include "cli/options.h"

#include <bloomline/errors.h>

#include <algorithm>
#include <cstdlib>

#include "cli/units.h"

namespace bloomline::cli {

void InputArguments::declare(Arguments& arguments) {
  const auto set_separator = [&](const std::string& text) {
    const bool is_tab = text == "tab" || text == "\\t";
    options_.separator = is_tab ? '\t' : text[0];
    return is_tab || (text.size() == 1 && text.find_first_of("\"\r\n") == std::string::npos);
  };
  const auto set_type = [&](const std::string& text) {
    type_ = text == "int" ? Notation::kInteger : Notation::kText;
    return text == "int" || text == "text";
  };

  arguments.count("-j,--threads", threads_, "Use at most this many cores (default: all, up to 8)");
  arguments.section("Input");
  arguments.files("files", options_.files,
                  "Plain, gzip, zstd, xz or bzip2. None, or -, is standard input");
  const Argument column =
      arguments.text("--column", "NAME", options_.column,
                     "The key is this field of CSV, TSV or JSON Lines, not the whole line");
  arguments
      .parsed("--separator", "CHAR", "one character, or \"tab\"", set_separator,
              "Between fields (default: , ; | or tab, as in the header)")
      .needs(column);
  arguments
      .flag("--no-quotes", options_.no_quotes, "A quote in a field is plain text, as in much TSV")
      .needs(column);
  const Argument encoding =
      arguments.text("--encoding", "NAME", options_.encoding,
                     "Convert text without a byte order mark from this encoding");
  arguments.parsed("--keys", "text|int", "text or int", set_type,
                   "With int, keys are decimal integers (default: the filter's kind, or text)");
  arguments.flag("--raw", options_.raw, "The files are arrays of little-endian 64-bit integers")
      .excludes(column)
      .excludes(encoding);
}

InputOptions InputArguments::options(KeyKind held) const {
  InputOptions options = options_;
  const Notation like_filter = held == KeyKind::kNone || held == KeyKind::kBytes ? Notation::kText
                               : held == KeyKind::kIntegers ? Notation::kInteger
                                                            : Notation::kFloat;
  options.type = type_.value_or(options.raw ? Notation::kInteger : like_filter);
  if (options.raw && options.type == Notation::kText) {
    throw ArgumentError("--raw keys are integers, so --keys text cannot go with it");
  }
  if (options.type != Notation::kFloat) {
    combine(KeyType(ColumnType::of(held)),
            options.type == Notation::kText ? KeyKind::kBytes : KeyKind::kIntegers);
  }
  return options;
}

unsigned InputArguments::threads() const {
  return threads_ ? std::min<uint64_t>(*threads_, Limits::kMostThreads) : Limits().threads;
}

Limits InputArguments::limits(Backend backend) const {
  Limits limits{.threads = threads()};
  // Each block is one trip to the card, which small ones would not repay.
  if (backend == Backend::kCuda) limits.block_bytes = 16 * kMiB;
  return limits;
}

void MemoryArguments::declare(Arguments& arguments) {
  const auto set_memory = [&](const std::string& text) {
    return (memory_ = parse_size(text)) > 0U;
  };
  arguments.parsed("-m,--memory", "SIZE", "a size, such as 64M or 2G", set_memory,
                   "Bound the peak resident memory; at least 16M (default: 1G)");
  arguments.text("-T,--temp-dir", "FOLDER", temporary_folder_,
                 "For work that exceeds the memory (default: $TMPDIR, or /tmp)");
}

MemoryOptions MemoryArguments::options(const InputArguments& input, uint64_t filter_bytes) const {
  MemoryOptions options{.threads = input.threads()};
  options.memory = memory_.value_or(options.memory + filter_bytes / 4 * 5);
  const char* usual_folder = std::getenv("TMPDIR");
  if (temporary_folder_) {
    options.temporary_folder = *temporary_folder_;
  } else if (usual_folder != nullptr && *usual_folder != 0) {
    options.temporary_folder = usual_folder;
  }
  return options;
}

void declare_output(Arguments& arguments, std::optional<std::string>& path) {
  arguments.text("-o,--output", "FILE", path, "Replace this file atomically; it may be an input");
}

void declare_backend(Arguments& arguments, Backend& backend) {
  const auto set_backend = [&](const std::string& text) {
    backend = text == "cuda" ? Backend::kCuda : Backend::kCpu;
    return text == "cuda" || text == "cpu";
  };
  arguments.parsed("--backend", "cpu|cuda", "cpu or cuda", set_backend,
                   "Where the filter works (default: cpu, since the keys are on the host)");
}

}  // namespace bloomline::cli
