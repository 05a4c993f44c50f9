#include "bloomline/records/input.h"

#include <bloomline/errors.h>
#include <bloomline/file.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "bloomline/records/scan.h"
#include "records/binary.h"
#include "records/decompress.h"
#include "records/delimiters.h"
#include "records/file_names.h"
#include "records/layout.h"
#include "records/returns.h"
#include "records/transcode.h"

namespace bloomline::records {
namespace {

constexpr std::string_view kStandardInput = "-";

struct stat status_of(const std::string& path, const std::string& name) {
  struct stat status {};
  const int result =
      path == kStandardInput ? fstat(STDIN_FILENO, &status) : stat(path.c_str(), &status);
  if (result != 0) throw FileError("open", name, errno);
  if (S_ISDIR(status.st_mode)) throw FileError("read", name, EISDIR);
  return status;
}

File open_file(const std::string& path, const std::string& name) {
  return path == kStandardInput ? File(dup(STDIN_FILENO), name) : File::open(path, O_RDONLY);
}

FileVersion version_of(const File& file) {
  struct stat status {};
  if (fstat(file.descriptor(), &status) != 0) throw FileError("read", file.name(), errno);
  const auto nanoseconds = [](const timespec& time) {
    return static_cast<int64_t>(uint64_t{1'000'000'000} * time.tv_sec + time.tv_nsec);
  };
  return {status.st_ino, status.st_size, nanoseconds(status.st_mtim), nanoseconds(status.st_ctim)};
}

// A regular file. With a `version`, no byte is passed on unless the file still has that version.
class FileSource final : public ByteSource {
 public:
  FileSource(File file, std::optional<FileVersion> version, Stage& stage)
      : file_(std::move(file)), version_(version), stage_(stage) {}

  size_t read(std::span<char> buffer) override {
    const size_t count = file_.read(std::as_writable_bytes(buffer));
    if (version_ && version_of(file_) != *version_) throw_changed(file_.name().string());
    stage_.advance(count);
    return count;
  }

 private:
  File file_;
  std::optional<FileVersion> version_;
  Stage& stage_;
};

// A pipe, a terminal or a device: bytes are passed on as they come.
class PipeSource final : public ByteSource {
 public:
  PipeSource(File file, Observer& observer, Stage& stage, std::stop_token stop)
      : file_(std::move(file)), stage_(stage), stop_(std::move(stop)) {
    if (isatty(file_.descriptor()) != 0) observer.terminal_taken();
#ifdef F_SETPIPE_SZ
    fcntl(file_.descriptor(), F_SETPIPE_SZ, int{kMiB});  // Saves context switches; may fail.
#endif
  }

  size_t read(std::span<char> buffer) override {
    constexpr int kMillisecondsBetweenLooks = 100;
    pollfd readable{.fd = file_.descriptor(), .events = POLLIN, .revents = 0};
    while (!stop_.stop_requested()) {
      if (poll(&readable, 1, kMillisecondsBetweenLooks) == 0) continue;
      const ssize_t count = ::read(file_.descriptor(), buffer.data(), buffer.size());
      if (count >= 0) return stage_.advance(count), count;
      if (errno != EINTR && errno != EAGAIN) throw FileError("read", file_.name(), errno);
    }
    throw FileError("read", file_.name(), ECANCELED);
  }

  [[nodiscard]] bool is_idle() const override {
    constexpr int kMillisecondsToCatchUp = 5;
    pollfd readable{.fd = file_.descriptor(), .events = POLLIN, .revents = 0};
    return poll(&readable, 1, kMillisecondsToCatchUp) == 0;
  }

 private:
  File file_;
  Stage& stage_;
  std::stop_token stop_;
};

class SpoolSource final : public ByteSource {
 public:
  SpoolSource(const Spool& spool, uint64_t start, uint64_t size, Stage& stage)
      : spool_(spool), offset_(start), end_(start + size), stage_(stage) {}

  size_t read(std::span<char> buffer) override {
    const size_t count = std::min<uint64_t>(buffer.size(), end_ - offset_);
    spool_.read(offset_, buffer.first(count));
    offset_ += count;
    stage_.advance(count);
    return count;
  }

 private:
  const Spool& spool_;
  uint64_t offset_;
  uint64_t end_;
  Stage& stage_;
};

// For a regular file. The position is restored, since all opens of standard input share it.
Compression peek_compression(const File& file) {
  constexpr size_t kTellingBytes = 16;
  const off_t place = lseek(file.descriptor(), 0, SEEK_CUR);
  std::array<char, kTellingBytes> start{};
  const size_t count = file.read(std::as_writable_bytes(std::span(start)));
  lseek(file.descriptor(), place, SEEK_SET);
  Stream stream(nullptr);
  stream.put_back({start.data(), count});
  return compression_of(stream);
}

}  // namespace

// NOLINTNEXTLINE(modernize-pass-by-value): an input is made once, and its limits are small.
Input::Input(std::vector<std::string> files, InputOptions options, const Limits& limits,
             Observer& observer)
    : options_(std::move(options)),
      limits_(limits),
      observer_(&observer),
      paths_(std::move(files)) {
  if (options_.columns.size() > InputOptions::kMostColumns) {
    throw ArgumentError(fmt::format("a key has at most {} columns", InputOptions::kMostColumns));
  }
  if (paths_.empty()) paths_.emplace_back(kStandardInput);
  bool has_standard_input = false;
  std::erase_if(paths_, [&](const std::string& path) {
    return path == kStandardInput && std::exchange(has_standard_input, true);
  });
  parts_.resize(paths_.size());
  for (size_t file = 0; file < parts_.size(); ++file) {
    const struct stat status = status_of(paths_[file], name(file));
    // A size of 0 may be untrue, as in /proc.
    if (S_ISREG(status.st_mode) && status.st_size > 0) parts_[file].size = status.st_size;
  }
}

const std::string& Input::name(size_t file) const {
  static const std::string standard_input = "standard input";
  return is_standard_input(file) ? standard_input : paths_[file];
}

FileIdentity Input::identity(size_t file) const {
  const struct stat status = status_of(paths_[file], name(file));
  return {status.st_dev, status.st_ino};
}

bool Input::is_compressed_file(size_t file) const {
  return !is_repeatable() && parts_[file].size &&
         compression_named(paths_[file]) != Compression::kNone;
}

std::optional<uint64_t> Input::size() const {
  uint64_t total = 0;
  for (const Part& part : parts_) {
    if (!part.size) return std::nullopt;
    total += *part.size;
  }
  return total;
}

bool Input::may_have_headings() const {
  if (options_.raw || options_.format == Format::kLines) return false;
  return !options_.columns.empty() || options_.format || options_.separator || options_.quoting ||
         options_.header_row ||
         std::ranges::any_of(paths_, [](auto& path) { return format_named(path).has_value(); });
}

std::optional<Heading> Input::peek_heading(size_t file) const {
  if (!is_repeatable() && (!parts_[file].size || is_standard_input(file))) return std::nullopt;
  Stage unseen(Observer::none(), "", 0);
  return open_layout(*open(file, unseen, {}), *this, file).heading;
}

void Input::make_repeatable(const Spool::Settings& settings) {
  for (size_t index = 0; index < parts_.size(); ++index) {
    Part& part = parts_[index];
    part.needs_copy = !part.size;
    if (part.needs_copy) continue;
    const File file = open_file(paths_[index], name(index));
    part.place = InPlace{version_of(file), lseek(file.descriptor(), 0, SEEK_CUR)};
    part.needs_copy = peek_compression(file) != Compression::kNone;
  }
  auto spool = std::make_unique<Spool>(settings);
  if (std::ranges::any_of(parts_, &Part::needs_copy)) copy_to(*spool);
  spool_ = std::move(spool);
}

bool Input::has_only_plain_files() const {
  for (size_t index = 0; index < parts_.size(); ++index) {
    if (!S_ISREG(status_of(paths_[index], name(index)).st_mode) ||
        peek_compression(open_file(paths_[index], name(index))) != Compression::kNone) {
      return false;
    }
  }
  return true;
}

uint64_t Input::estimate_records() const {
  if (options_.raw) return size().value() / sizeof(uint64_t);
  constexpr size_t kSamples = 256;
  std::array<char, kKiB> buffer{};
  const uint64_t stride = std::max<uint64_t>(size().value() / kSamples, buffer.size());
  double records = 1;
  uint64_t offset = 0;
  for (size_t file = 0; file < parts_.size(); offset -= parts_[file++].size.value()) {
    for (; offset < parts_[file].size.value(); offset += stride) {
      const std::string_view sample(buffer.data(), read_sample(file, offset, buffer));
      const auto ends =
          std::max(std::ranges::count(sample, '\n'), std::ranges::count(sample, '\r'));
      if (ends > 0) records += static_cast<double>(stride) * ends / sample.size();
    }
  }
  return static_cast<uint64_t>(records);
}

// A sample that cannot be read is empty, and the next pass says why.
size_t Input::read_sample(size_t file, uint64_t offset, std::span<char> sample) const {
  const Part& part = parts_[file];
  sample = sample.first(std::min<uint64_t>(sample.size(), part.size.value() - offset));
  if (const auto* copied = std::get_if<Copied>(&part.place)) {
    spool_->read(copied->start + offset, sample);
    return sample.size();
  }
  const File opened = open_file(paths_[file], name(file));
  return std::max<ssize_t>(0, pread(opened.descriptor(), sample.data(), sample.size(), offset));
}

// The copy is made by a scan, so that one thread decompresses while another writes.
void Input::copy_to(Spool& spool) {
  std::vector<uint64_t> starts;
  uint64_t line = 1;
  size_t line_bytes = 0;
  const Step append = in_order([&](const Block& block) {
    if (block.starts_file) {
      starts.push_back(spool.size());
      line = 1;
      line_bytes = 0;
    }
    spool.append(block.text);
    if (options_.raw) return;
    // A line that never ends must not get to fill the disk.
    const size_t size = block.text.size();
    const size_t line_ends = count_line_ends(block.text);
    line += line_ends;
    line_bytes = line_ends == 0 ? line_bytes + size : size - block.text.rfind('\n') - 1;
    if (line_bytes > limits_.record_bytes) refuse_long_record(block.file, line);
  });
  is_being_copied_ = true;
  scan(*this, {.label = "Reading"}, {append});
  is_being_copied_ = false;

  starts.push_back(spool.size());
  for (size_t file = 0; file < parts_.size(); ++file) {
    if (!parts_[file].needs_copy) continue;
    parts_[file] = {.size = starts[file + 1] - starts[file], .place = Copied{starts[file]}};
  }
}

std::unique_ptr<Stream> Input::open(size_t file, Stage& stage, const std::stop_token& stop) const {
  return open(file, stage, stop, limits_);
}

std::unique_ptr<Stream> Input::open(size_t file, Stage& stage, const std::stop_token& stop,
                                    const Limits& limits) const {
  const Part& part = parts_[file];
  if (is_being_copied_ && !part.needs_copy) return std::make_unique<Stream>(nullptr);
  if (const auto* copied = std::get_if<Copied>(&part.place)) {
    return stream_of<SpoolSource>(*spool_, copied->start, *part.size, stage);
  }
  File opened = open_file(paths_[file], name(file));
  if (!part.size)
    return decode(file, stream_of<PipeSource>(std::move(opened), *observer_, stage, stop), limits);

  std::optional<FileVersion> version;
  if (const auto* in_place = std::get_if<InPlace>(&part.place)) {
    version = in_place->version;
    if (lseek(opened.descriptor(), in_place->start, SEEK_SET) < 0) throw_changed(name(file));
  }
  return decode(file, stream_of<FileSource>(std::move(opened), version, stage), limits);
}

std::unique_ptr<Stream> Input::decode(size_t file, std::unique_ptr<Stream> stream,
                                      const Limits& limits) const {
  stream = decompress(std::move(stream), name(file), limits);
  const bool takes_any_bytes = options_.format == Format::kLines;
  if (!takes_any_bytes) refuse_known_binary(*stream, name(file));
  if (options_.raw) return stream;
  stream = to_utf8(std::move(stream), name(file), options_);
  if (!takes_any_bytes) refuse_other_binary(*stream, name(file), options_.option("encoding"));
  return convert_lone_returns(std::move(stream), name(file), limits_.record_bytes);
}

void Input::refuse_long_record(size_t file, uint64_t line) const {
  throw Error(
      fmt::format("{}, line {}: the record is longer than the limit of {}{}{}", name(file), line,
                  format_size(limits_.record_bytes),
                  limits_.record_bytes < kMaxRecordBytes ? ", which a larger --memory raises" : "",
                  may_have_headings()
                      ? "; in a table, look for a quote that is never closed, or give --no-quotes"
                      : ""));
}

Compression compression_of_file(const std::string& path) {
  if (path == kStandardInput || !S_ISREG(status_of(path, path).st_mode)) return Compression::kNone;
  return peek_compression(File::open(path, O_RDONLY));
}

void throw_changed(std::string_view name) {
  throw Error(fmt::format(
      "{} changed while it was being read; run again when it is at rest, or pipe it in", name));
}

}  // namespace bloomline::records
