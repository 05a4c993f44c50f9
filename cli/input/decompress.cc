#include "cli/input/decompress.h"

#include <archive.h>
#include <bloomline/errors.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <exception>
#include <fstream>

#include "cli/units.h"

namespace bloomline::cli {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view kBzip2 = "BZh";
constexpr std::array kSignatures{
    "\x1f\x8b\x08"sv,      // gzip
    "\x28\xb5\x2f\xfd"sv,  // zstd
    "\x50\x2a\x4d\x18"sv,  // zstd, with the skippable frame that pzstd puts first
    "\xfd\x37zXZ\0"sv,     // xz
    kBzip2,
};

// 0 where the system does not tell.
uint64_t resident_bytes() {
  uint64_t all_pages = 0;
  uint64_t resident_pages = 0;
  std::ifstream("/proc/self/statm") >> all_pages >> resident_pages;
  return resident_pages * sysconf(_SC_PAGESIZE);
}

class Decompressor final : public ByteSource {
 public:
  Decompressor(std::unique_ptr<Stream> stream, std::string name, std::optional<uint64_t> memory)
      : stream_(std::move(stream)), name_(std::move(name)), memory_(memory) {
    if (!archive_) throw std::bad_alloc();
    const bool may_be_text = stream_->starts_with(kBzip2);
    archive_read_support_filter_gzip(archive_.get());
    archive_read_support_filter_zstd(archive_.get());
    archive_read_support_filter_xz(archive_.get());
    archive_read_support_filter_bzip2(archive_.get());
    archive_read_support_format_raw(archive_.get());
    archive_read_support_format_empty(archive_.get());
    check(archive_read_open(archive_.get(), this, nullptr, supply, nullptr));
    // libarchive takes a stream that ends within its header for plain text.
    const bool is_plain = archive_filter_code(archive_.get(), 0) == ARCHIVE_FILTER_NONE;
    if (is_plain && exhausted_ && !may_be_text) fail("it ends within its header");

    archive_entry* entry = nullptr;
    ended_ = !check(archive_read_next_header(archive_.get(), &entry));
    if (ended_) check_all_used();
  }

  size_t read(std::span<char> buffer) override {
    while (ready_.empty() && !ended_) decode();
    const size_t count = ready_.copy(buffer.data(), buffer.size());
    ready_.remove_prefix(count);
    return count;
  }

 private:
  // An exception must not pass through C, so it waits in `failure_` for `check`.
  static la_ssize_t supply(archive* /*unused*/, void* self, const void** bytes) noexcept {
    auto& that = *static_cast<Decompressor*>(self);
    try {
      const size_t count = that.stream_->read(that.compressed_);
      that.supplied_ += count;
      that.exhausted_ = count == 0;
      *bytes = that.compressed_.data();
      return count;
    } catch (...) {
      that.failure_ = std::current_exception();
      return ARCHIVE_FATAL;
    }
  }

  void decode() {
    const void* bytes = nullptr;
    size_t size = 0;
    la_int64_t offset = 0;
    ended_ = !check(archive_read_data_block(archive_.get(), &bytes, &size, &offset));
    if (ended_) return check_all_used();
    ready_ = {static_cast<const char*>(bytes), size};
    check_memory(size);
  }

  // Returns false at the end.
  bool check(int status) {
    if (failure_) std::rethrow_exception(failure_);
    if (status == ARCHIVE_OK || status == ARCHIVE_EOF) return status == ARCHIVE_OK;
    if (archive_errno(archive_.get()) == ENOMEM) throw std::bad_alloc();
    const char* reason = archive_error_string(archive_.get());
    fail(reason != nullptr ? reason : "it ends too soon");
  }

  // libarchive stops in silence at a further part whose header is cut short.
  void check_all_used() {
    const auto used = static_cast<uint64_t>(archive_filter_bytes(archive_.get(), -1));
    if (used < supplied_ || stream_->read(compressed_) > 0) fail("stray bytes follow its end");
  }

  // The file chooses how large a window the decoder fills, and libarchive can neither tell nor
  // limit that. The window fills no faster than bytes come out, so watching is enough.
  void check_memory(size_t decoded) {
    constexpr size_t kCheckEvery = kMiB;
    if (!memory_ || (unchecked_ += decoded) < kCheckEvery) return;
    unchecked_ = 0;
    if (resident_bytes() + 2 * kCheckEvery <= *memory_) return;
    throw Error(fmt::format(
        "decompressing {} takes more than --memory {}; raise that, or decompress it into a pipe",
        name_, format_size(*memory_)));
  }

  [[noreturn]] void fail(std::string_view reason) const {
    throw Error(
        fmt::format("cannot decompress {}: it is damaged or truncated ({})", name_, reason));
  }

  std::unique_ptr<Stream> stream_;
  std::string name_;
  std::optional<uint64_t> memory_;
  std::array<char, 64 * kKiB> compressed_{};
  uint64_t supplied_ = 0;
  bool exhausted_ = false;
  std::exception_ptr failure_;
  std::unique_ptr<archive, decltype(&archive_read_free)> archive_{archive_read_new(),
                                                                  archive_read_free};
  std::string_view ready_;
  size_t unchecked_ = 0;
  bool ended_ = false;
};

}  // namespace

bool may_be_compressed(Stream& stream) {
  return std::ranges::any_of(kSignatures, [&](auto bytes) { return stream.starts_with(bytes); });
}

std::unique_ptr<Stream> decompress(std::unique_ptr<Stream> stream, const std::string& name,
                                   std::optional<uint64_t> memory) {
  return std::make_unique<Stream>(std::make_unique<Decompressor>(std::move(stream), name, memory));
}

}  // namespace bloomline::cli
