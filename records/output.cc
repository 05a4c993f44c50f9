#include "bloomline/records/output.h"

#include <bloomline/errors.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <span>
#include <vector>

#include "records/compress.h"
#include "records/file_names.h"

namespace bloomline::records {
namespace {

// Creates a folder and its parents. A new folder survives a power cut only if its parent is synced.
void create_synced(const std::filesystem::path& folder) {
  if (folder.empty()) throw FileError("create", folder, ENOENT);
  std::filesystem::path path;
  for (const std::filesystem::path& part : folder) {
    const std::filesystem::path parent = path.empty() ? "." : path;
    path /= part;
    std::error_code error;
    const bool is_new = std::filesystem::create_directory(path, error);
    if (error) throw FileError("create", folder, error.value());
    // A folder that may be written but not read cannot be opened to sync it.
    if (is_new && access(parent.c_str(), R_OK) == 0) File::open(parent, O_RDONLY).sync();
  }
}

}  // namespace

Output::Output(const std::optional<std::string>& path, Observer& observer, Compression otherwise)
    : observer_(observer) {
  if (!path || *path == "-") {
    standard_output_.emplace(dup(STDOUT_FILENO), "to standard output");
  } else if (names_foreign_format(*path)) {
    throw ArgumentError(fmt::format(
        "cannot write {} in the format that its name promises: records are written as they were "
        "read, plain or as .gz, .zst, .xz or .bz2; choose another name",
        *path));
  } else {
    replacement_.emplace(*path);
    const Compression named = compression_named(*path);
    compressor_ = Compressor::make(named != Compression::kNone ? named : otherwise);
  }
  is_terminal_ = isatty(file().descriptor()) != 0;
}

Output::~Output() = default;

void Output::check_is_not_in(const Input& input) const {
  struct stat status {};
  if (fstat(file().descriptor(), &status) != 0 || !S_ISREG(status.st_mode)) return;
  for (size_t i = 0; i < input.file_count(); ++i) {
    if (input.identity(i) != FileIdentity{status.st_dev, status.st_ino}) continue;
    throw Error(fmt::format("{} is both input and output; to replace a file, give its name to -o",
                            input.name(i)));
  }
}

void Output::write(std::string_view bytes) {
  if (is_terminal_ && !bytes.empty()) observer_.terminal_taken();
  if (compressor_) return compressor_->write(bytes, file());
  file().write(std::as_bytes(std::span(bytes)));
}

// A pipe can be read only once, so `print` checks its heading.
void Output::prepare(const Input& input) {
  check_is_not_in(input);
  if (input.file_count() == 1 || !input.may_have_headings()) return;
  std::optional<Heading> first;
  size_t first_file = 0;
  for (size_t i = 0; i < input.file_count(); ++i) {
    std::optional heading = input.peek_heading(i);
    if (!heading || heading->kind == Heading::Kind::kNothing) continue;
    if (first) {
      check_agreement(*first, input.name(first_file), *heading, input.name(i));
    } else {
      first = std::move(heading);
      first_file = i;
    }
  }
}

void Output::print(const Block& block) {
  if (block.starts_file && heading_) {
    check_agreement(*heading_, heading_source_, *block.heading, block.file_name);
  } else if (block.starts_file && block.heading->kind != Heading::Kind::kNothing) {
    heading_ = block.heading;
    heading_source_ = block.file_name;
    write(heading_->text);
  }
  write(block.text);
}

void Output::commit() {
  if (compressor_) compressor_->finish(file());
  if (replacement_) replacement_->commit();
}

Compression OutputFolder::compression_for(const std::string& input_path) {
  const Compression named = compression_named(input_path);
  return named != Compression::kNone ? named : compression_of_file(input_path);
}

std::filesystem::path OutputFolder::path_in(const std::filesystem::path& folder,
                                            const std::string& input_path) {
  return folder / std::filesystem::path(input_path).filename();
}

void OutputFolder::prepare(const Input& input) {
  input_ = &input;
  std::vector<std::pair<std::string_view, size_t>> names;
  std::vector<FileIdentity> inputs;
  for (size_t i = 0; i < input.file_count(); ++i) {
    if (input.is_standard_input(i)) {
      throw ArgumentError(
          "--output-dir names each output as its input, and standard input has no "
          "name; give -o instead");
    }
    const std::string_view path = input.name(i);
    names.emplace_back(path.substr(path.rfind('/') + 1), i);
    inputs.push_back(input.identity(i));
  }
  std::ranges::sort(names);
  const auto twin = std::ranges::adjacent_find(names, {}, [](auto& name) { return name.first; });
  if (twin != names.end()) {
    throw ArgumentError(fmt::format("{} and {} would both be written to {}; rename one",
                                    input.name(twin[0].second), input.name(twin[1].second),
                                    path_for(twin->second).string()));
  }

  // A failure half way would leave some inputs replaced, and a second run would not be the same.
  std::ranges::sort(inputs);
  for (size_t i = 0; i < input.file_count(); ++i) {
    struct stat status {};
    if (stat(path_for(i).c_str(), &status) == 0 &&
        std::ranges::binary_search(inputs, FileIdentity{status.st_dev, status.st_ino})) {
      throw ArgumentError(
          fmt::format("{} is an input; give --output-dir another folder", path_for(i).string()));
    }
  }
  create_synced(folder_);
  const Output trial(path_for(0));
}

void OutputFolder::print(const Block& block) {
  if (block.starts_file) {
    commit();
    output_.emplace(path_for(block.file), input_->observer(),
                    compression_for(input_->name(block.file)));
    output_->print(block);
    // If whole rows are the keys, later files' headers are dropped as repeats, so each is written
    // here.
    printed_rows_.assign(block.heading->top_rows.begin(), block.heading->top_rows.end());
    for (const std::string& row : printed_rows_) output_->write(row);
    return;
  }
  std::string_view text = block.text;
  for (; !printed_rows_.empty() && !text.empty(); printed_rows_.pop_front()) {
    if (text.starts_with(printed_rows_.front())) text.remove_prefix(printed_rows_.front().size());
  }
  output_.value().write(text);
}

void OutputFolder::commit() {
  if (output_) output_->commit();
  output_.reset();
}

std::filesystem::path OutputFolder::path_for(size_t file) const {
  return path_in(folder_, input_->name(file));
}

}  // namespace bloomline::records
