#include "bloomline/records/spool.h"

#include <bloomline/errors.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdlib>

#include "bloomline/records/sizes.h"

namespace bloomline::records {
namespace {

// A larger buffer would save no time on the way to a file.
constexpr size_t kMostToBuffer = 256 * kKiB;

// A number is stored seven bits at a time, lowest first. The eighth bit says that more follow.
constexpr unsigned kDigitBits = 7;
constexpr unsigned kMoreDigits = 1U << kDigitBits;

File create_temporary(const std::filesystem::path& folder) {
  const std::string name = "a temporary file in " + folder.string();
#ifdef O_TMPFILE
  if (const int nameless = open(folder.c_str(), O_TMPFILE | O_RDWR | O_EXCL, 0600); nameless >= 0) {
    return {nameless, name};
  }
#endif
  // Not every file system has nameless files. This one has a name for a moment.
  std::string path = folder / "bloomline-XXXXXX";
  const int descriptor = mkstemp(path.data());
  if (descriptor < 0) throw FileError("create", name, errno);
  unlink(path.c_str());
  return {descriptor, name};
}

[[noreturn]] void throw_with_remedy(const FileError& error) {
  throw Error(fmt::format("{}; {}", error.what(),
                          error.error_number() == EMFILE
                              ? "allow more with `ulimit -n`, or give a larger --memory"
                              : "name another folder with --temp-dir or TMPDIR"));
}

}  // namespace

void Spool::check_folder(const std::filesystem::path& folder) try {
  create_temporary(folder);
} catch (const FileError& error) {
  throw_with_remedy(error);
}

void Spool::append(std::string_view bytes) {
  if (held_ + bytes.size() > settings_.memory) {
    write({tail_.data(), held_});
    held_ = 0;
    settings_.memory = std::min(settings_.memory, kMostToBuffer);
    tail_.resize(settings_.memory);
    if (bytes.size() >= settings_.memory) return write(bytes);
  }
  if (const size_t needed = held_ + bytes.size(); needed > tail_.size()) {
    tail_.resize(std::min(2 * needed, settings_.memory));
  }
  std::ranges::copy(bytes, tail_.data() + held_);
  held_ += bytes.size();
}

void Spool::append_number(uint64_t number) {
  std::array<char, 64 / kDigitBits + 1> digits{};
  size_t size = 0;
  for (; number >= kMoreDigits; number >>= kDigitBits) {
    digits[size++] = static_cast<char>(number | kMoreDigits);
  }
  digits[size++] = static_cast<char>(number);
  append({digits.data(), size});
}

void Spool::write(std::string_view bytes) {
  try {
    if (!file_) file_ = create_temporary(settings_.folder);
    file_->write(std::as_bytes(std::span(bytes)));
  } catch (const FileError& error) {
    throw_with_remedy(error);
  }
  written_ += bytes.size();
}

void Spool::read(uint64_t offset, std::span<char> buffer) const {
  while (!buffer.empty() && offset < written_) {
    const ssize_t got = pread(file_->descriptor(), buffer.data(), buffer.size(), offset);
    if (got <= 0) throw FileError("read", file_->name(), got == 0 ? EIO : errno);
    offset += got;
    buffer = buffer.subspan(got);
  }
  if (!buffer.empty())
    std::copy_n(tail_.data() + (offset - written_), buffer.size(), buffer.data());
}

uint64_t SpoolReader::number() {
  uint64_t number = 0;
  for (unsigned shift = 0;; shift += kDigitBits) {
    const auto digit = static_cast<uint8_t>(bytes(1)[0]);
    number |= uint64_t{digit % kMoreDigits} << shift;
    if (digit < kMoreDigits) return number;
  }
}

std::string_view SpoolReader::bytes(size_t size) {
  if (size > ahead_.size()) {
    buffer_.resize(std::max<uint64_t>(size, std::min(buffer_bytes_, spool_->size() - offset_)));
    spool_->read(offset_, buffer_.span());
    ahead_ = {buffer_.data(), buffer_.size()};
  }
  const std::string_view bytes = ahead_.substr(0, size);
  ahead_.remove_prefix(size);
  offset_ += size;
  return bytes;
}

}  // namespace bloomline::records
