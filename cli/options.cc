#include "cli/options.h"

#include <bloomline/errors.h>
#include <bloomline/system.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <map>

#include "cli/default_memory.h"
#include "cli/progress.h"
#include "cli/units.h"

namespace bloomline::cli {
namespace {

bool are_positions(const std::vector<std::string>& columns) {
  return std::ranges::all_of(columns, [](const std::string& column) {
    return column.find_first_not_of("0123456789") == std::string::npos;
  });
}

Argument declare_separator(Arguments& arguments, const std::string& name,
                           std::optional<char>& target, const std::string& help) {
  const auto store = [&](const std::string& text) {
    const bool is_tab = text == "tab" || text == "\\t";
    target = is_tab ? '\t' : text[0];
    return is_tab || (text.size() == 1 && text.find_first_of("\"\r\n") == std::string::npos);
  };
  return arguments.parsed(name, "CHAR", "one character, or \"tab\"", store, help);
}

}  // namespace

void InputArguments::declare(Arguments& arguments) {
  const auto set_format = [&](const std::string& text) {
    const std::map<std::string, Format> formats{{"lines", Format::kLines},
                                                {"csv", Format::kCsv},
                                                {"tsv", Format::kTsv},
                                                {"jsonl", Format::kJsonLines}};
    if (formats.contains(text)) options_.format = formats.at(text);
    return formats.contains(text);
  };

  arguments.count("-j,--threads", threads_, "Use at most this many cores (default: all, up to 8)");
  arguments.section("Input");
  arguments.files("files", files_, "Plain, gzip, zstd, xz or bzip2. None, or -, is standard input");
  const Argument column = arguments.repeated(
      "--column", "NAME", options_.columns,
      "The key is this field, not the whole record; repeat it for a compound key");
  const Argument format =
      arguments.parsed("--format", "lines|csv|tsv|jsonl", "lines, csv, tsv or jsonl", set_format,
                       "What the files hold (default: as their names or first rows show)");
  const Argument encoding =
      arguments.text("--encoding", "NAME", options_.encoding,
                     "Convert text without a byte order mark from this encoding");

  Argument raw = arguments.flag("--raw", options_.raw,
                                "The files are arrays of little-endian 64-bit integers");
  raw.excludes(column).excludes(format).excludes(encoding);
  keys_.declare(arguments, raw);
  arguments
      .flag("--empty-is-null", options_.empty_is_null,
            "In a compound key, JSON's \"\" equals null and an empty field of a table")
      .excludes(raw);
  declare_table_options(arguments, raw);
}

void InputArguments::declare_table_options(Arguments& arguments, const Argument& raw) {
  arguments.section("CSV and TSV");
  declare_separator(arguments, "--separator", options_.separator,
                    "Between fields (default: , ; | or tab, as in the header)")
      .excludes(raw);
  arguments
      .flag("--no-header", options_.no_header,
            "Every row is data, and --column is a position from 1")
      .excludes(raw);
  arguments
      .count("--header-row", options_.header_row,
             "The header is this row (default: the first that is no title)")
      .excludes(raw);
  const Argument quotes =
      arguments.flag("--quotes", quotes_, "A quote at the start of a field encloses it, as in CSV")
          .excludes(raw);
  arguments.flag("--no-quotes", no_quotes_, "Every quote is plain text, as in much TSV")
      .excludes(quotes)
      .excludes(raw);
}

InputOptions InputArguments::options(const KeyType* filter) const {
  InputOptions options = options_;

  if (options.format == Format::kLines && !options.columns.empty()) {
    throw ArgumentError("lines have no columns, so --format lines cannot go with --column");
  }
  if (options.no_header && options.header_row) {
    throw ArgumentError("--no-header excludes --header-row");
  }
  if (quotes_ || no_quotes_) options.quoting = quotes_ ? Quoting::kAlways : Quoting::kNever;
  keys_.apply(filter, options);
  return options;
}

bool InputArguments::share_no_header_with_keys() {
  const bool is_given = options_.no_header;
  if (options_.header_row || !are_positions(options_.columns)) options_.no_header = false;
  return is_given;
}

Input InputArguments::open(const Limits& limits, const KeyType* filter) const {
  return {files_, options(filter), limits, progress_bar()};
}

Input InputArguments::open_for_repeats(const Limits& limits) const {
  InputOptions alone = options();
  alone.is_only_file = files_.size() <= 1;
  return {files_, alone, limits, progress_bar()};
}

unsigned InputArguments::threads() const {
  return threads_ ? std::min<uint64_t>(*threads_, Limits::kMostThreads) : Limits().threads;
}

Limits InputArguments::limits(Backend backend) const {
  Limits limits{.threads = threads()};
  // Each block is copied to the GPU and back, which is too slow for small ones.
  if (backend == Backend::kCuda) limits.block_bytes = 16 * kMiB;
  return limits;
}

void KeyFileArguments::declare(Arguments& arguments, const Argument& key_files) {
  const Argument column =
      arguments
          .repeated("--key-column", "NAME", columns_,
                    "The column of KEYS that has the keys (default: as --column)")
          .needs(key_files);
  const Argument lines =
      arguments
          .flag("--key-lines", are_lines_, "Each line of KEYS is a key, whatever it looks like")
          .needs(key_files)
          .excludes(column);
  arguments.count("--key-header-row", header_row_, "As --header-row, for KEYS alone")
      .needs(key_files)
      .excludes(lines);
  declare_separator(arguments, "--key-separator", separator_, "As --separator, for KEYS alone")
      .needs(key_files)
      .excludes(lines);
  arguments.text("--key-encoding", "NAME", encoding_, "As --encoding, for KEYS alone")
      .needs(key_files);
}

void KeyFileArguments::resolve(const std::vector<std::string>& paths, InputArguments& input,
                               const OutputArguments& output) {
  for (const std::string& path : paths) output.check_does_not_replace(path, input);
  no_header_ = !header_row_ && !columns_.empty() && are_positions(columns_) &&
               input.share_no_header_with_keys();
}

void KeyFileArguments::check_none_for_set(const std::string& path) const {
  const std::string_view given = first_given();
  if (given.empty()) return;
  throw ArgumentError(fmt::format(
      "{} is a saved set, which has neither columns nor lines; leave out {}", path, given));
}

std::string_view KeyFileArguments::first_given() const {
  if (!columns_.empty()) return "--key-column";
  if (are_lines_) return "--key-lines";
  if (header_row_) return "--key-header-row";
  if (separator_) return "--key-separator";
  return encoding_ ? "--key-encoding" : "";
}

InputOptions KeyFileArguments::options(InputOptions others) const {
  InputOptions options = std::move(others);
  if (options.raw && !first_given().empty()) {
    throw ArgumentError("with --raw the keys are raw too, and have neither columns nor lines");
  }
  options.key_file =
      KeyFile{.may_have_other_separator = !separator_, .may_have_other_encoding = !encoding_};
  // If the first row is data after all, it must not be lost as a key.
  if (options.whole_records == WholeRecords::kBelowHeader)
    options.whole_records = WholeRecords::kAll;
  if (are_lines_) {
    if (options.columns.size() > 1)
      throw ArgumentError("a line is one column, so --key-lines cannot give a compound key");
    options.columns.clear();
    options.format = Format::kLines;
  } else if (!columns_.empty()) {
    if (columns_.size() != std::max<size_t>(1, options.columns.size())) {
      throw ArgumentError("give --key-column once for each column of the key");
    }
    // With --key-column NAME, the header of KEYS shows its layout, so the input's options are
    // dropped.
    options.no_header = no_header_;
    if (!options.no_header) options.separator.reset();
    options.header_row.reset();
    options.format.reset();
    options.columns = columns_;
  } else if (!options.columns.empty()) {
    options.format.reset();
    options.key_file->may_be_list = options.columns.size() == 1 && !header_row_ && !separator_;
  }
  if (header_row_) {
    options.header_row = header_row_;
    options.no_header = false;
  }
  if (separator_) options.separator = separator_;
  if (encoding_) options.encoding = encoding_;
  return options;
}

void OutputArguments::declare_file(Arguments& arguments) { declare_path(arguments); }

Argument OutputArguments::declare_file_or_folder(Arguments& arguments) {
  const Argument path = declare_path(arguments);
  return arguments
      .text("--output-dir", "FOLDER", folder_,
            "Write one file for each input, with its name, header and compression")
      .excludes(path);
}

Argument OutputArguments::declare_path(Arguments& arguments) {
  return arguments.text(
      "-o,--output", "FILE", path_,
      "Replace this file atomically, compressed as its name says; it may be an input");
}

std::unique_ptr<Output> OutputArguments::open_file() const {
  return std::make_unique<Output>(path_, progress_bar());
}

std::unique_ptr<Destination> OutputArguments::open() const {
  if (folder_) return std::make_unique<OutputFolder>(*folder_);
  return open_file();
}

void OutputArguments::check_does_not_replace(const std::string& path,
                                             const InputArguments& input) const {
  namespace fs = std::filesystem;
  const fs::path spared = path == "-" ? "/dev/stdin" : path;
  std::error_code absent;
  if (!place() || !fs::is_regular_file(spared, absent)) return;
  const auto check = [&](const fs::path& output, std::string_view remedy) {
    // "new/../keys" leads to "keys" once --output-dir has made "new".
    if (!fs::equivalent(spared, fs::weakly_canonical(output, absent), absent)) return;
    throw ArgumentError(fmt::format("{} is both input and output, and its keys would be lost; {}",
                                    output.string(), remedy));
  };
  if (!folder_) return check(*path_, "give -o another name");
  for (const std::string& file : input.files()) {
    check(OutputFolder::path_in(*folder_, file), "give --output-dir another folder");
  }
}

size_t OutputArguments::memory(const InputArguments& input) const {
  if (!folder_) return compressor_bytes(compression_named(path_.value_or("")));
  size_t most = 0;
  for (const std::string& path : input.files())
    most = std::max(most, compressor_bytes(OutputFolder::compression_for(path)));
  return most;
}

void MemoryArguments::declare(Arguments& arguments) {
  const auto set_memory = [&](const std::string& text) {
    return (memory_ = parse_size(text)) > 0U;
  };
  arguments.parsed(
      "-m,--memory", "SIZE", "a size, such as 64M or 2G", set_memory,
      "Bound the peak resident memory; at least 16M (default: 1G, or half of what there is)");
  arguments.text("-T,--temp-dir", "FOLDER", temporary_folder_,
                 "For work that exceeds the memory (default: $TMPDIR, or /tmp)");
}

MemoryOptions MemoryArguments::options(const InputArguments& input, const OutputArguments& output,
                                       uint64_t filter_bytes) const {
  MemoryOptions options{.threads = input.threads(), .compressor_bytes = output.memory(input)};
  const uint64_t least = MemoryOptions::kLeast + options.compressor_bytes;
  options.memory =
      memory_ ? *memory_ : default_memory(available_memory(), least) + filter_bytes / 4 * 5;
  const char* usual_folder = std::getenv("TMPDIR");
  if (temporary_folder_) {
    options.temporary_folder = *temporary_folder_;
    SpillFile::check_folder(options.temporary_folder);
  } else if (usual_folder != nullptr && *usual_folder != 0) {
    options.temporary_folder = usual_folder;
  }
  return options;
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
