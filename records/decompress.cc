#include "records/decompress.h"

#include <archive.h>
#include <bloomline/errors.h>
#include <fmt/core.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <exception>
#include <fstream>

#include "bloomline/records/sizes.h"

namespace bloomline::records {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view kGzip = "\x1f\x8b\x08";
constexpr std::array kSignatures{
    kGzip,
    "\x28\xb5\x2f\xfd"sv,  // zstd
    "\x50\x2a\x4d\x18"sv,  // zstd, with the skippable frame that pzstd puts first
    "\xfd\x37zXZ\0"sv,     // xz
    "BZh"sv,               // bzip2, or just text
};

[[noreturn]] void throw_damaged(std::string_view name, const char* reason = nullptr) {
  throw Error(fmt::format("cannot decompress {}: it is damaged or truncated ({})", name,
                          reason != nullptr ? reason : "it ends too soon"));
}

// libarchive reads gzip too, but does not verify its checksum, and so passes damaged data on.
class Gunzipper final : public ByteSource {
 public:
  Gunzipper(std::unique_ptr<Stream> stream, std::string name)
      : stream_(std::move(stream)), name_(std::move(name)) {
    constexpr int kWithGzipHeader = 16;
    if (inflateInit2(&zlib_, MAX_WBITS + kWithGzipHeader) != Z_OK) throw std::bad_alloc();
  }
  Gunzipper(const Gunzipper&) = delete;
  Gunzipper& operator=(const Gunzipper&) = delete;
  ~Gunzipper() override { inflateEnd(&zlib_); }

  size_t read(std::span<char> buffer) override {
    zlib_.next_out = reinterpret_cast<Bytef*>(buffer.data());
    zlib_.avail_out = buffer.size();
    while (zlib_.avail_out == buffer.size() && (in_member_ || start_member())) {
      const std::string_view ahead = stream_->ahead();
      zlib_.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(ahead.data()));
      zlib_.avail_in = ahead.size();
      const int status = inflate(&zlib_, Z_NO_FLUSH);
      stream_->skip(ahead.size() - zlib_.avail_in);
      in_member_ = status != Z_STREAM_END;
      if (status == Z_MEM_ERROR) throw std::bad_alloc();
      const bool can_go_on =
          status == Z_OK || status == Z_STREAM_END || (status == Z_BUF_ERROR && stream_->fetch());
      if (!can_go_on) throw_damaged(name_, zlib_.msg);
    }
    return buffer.size() - zlib_.avail_out;
  }

 private:
  // Files may be joined end to end, and padded with zeros. Returns false after the last.
  bool start_member() {
    while (stream_->starts_with("\0"sv)) stream_->skip(1);
    inflateReset(&zlib_);
    return !stream_->ahead().empty();
  }

  std::unique_ptr<Stream> stream_;
  std::string name_;
  z_stream zlib_{};
  bool in_member_ = true;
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
    const bool has_bzip2_block = stream_->ahead().find("1AY&SY") == "BZh9"sv.size();
    archive_read_support_filter_zstd(archive_.get());
    archive_read_support_filter_xz(archive_.get());
    archive_read_support_filter_bzip2(archive_.get());
    archive_read_support_format_raw(archive_.get());
    archive_read_support_format_empty(archive_.get());
    check(archive_read_open(archive_.get(), this, nullptr, supply, nullptr));
    // libarchive takes bzip2 that ends just after the mark of its first block for plain text.
    if (has_bzip2_block && archive_filter_code(archive_.get(), 0) == ARCHIVE_FILTER_NONE) {
      throw_damaged(name_);
    }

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
    throw_damaged(name_, archive_error_string(archive_.get()));
  }

  // libarchive stops in silence at a further part whose header is cut short.
  void check_all_used() {
    const auto used = static_cast<uint64_t>(archive_filter_bytes(archive_.get(), -1));
    if (used < supplied_ || stream_->read(compressed_) > 0) {
      throw_damaged(name_, "stray bytes follow its end");
    }
  }

  // The file chooses how large a window the decoder fills, and libarchive can neither tell nor
  // limit that. The window fills no faster than bytes come out, so watching is enough.
  void check_memory(size_t decoded) {
    constexpr size_t kCheckEvery = kMiB;
    unchecked_ += decoded;
    if (!memory_ || unchecked_ < kCheckEvery) return;
    unchecked_ = 0;
    if (resident_bytes() + 2 * kCheckEvery <= *memory_) return;
    throw Error(fmt::format(
        "decompressing {} takes more than --memory {}; raise that, or decompress it into a pipe",
        name_, format_size(*memory_)));
  }

  std::unique_ptr<Stream> stream_;
  std::string name_;
  std::optional<uint64_t> memory_;
  std::array<char, 64 * kKiB> compressed_{};
  uint64_t supplied_ = 0;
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
  if (stream->starts_with(kGzip)) return stream_of<Gunzipper>(std::move(stream), name);
  return stream_of<Decompressor>(std::move(stream), name, memory);
}

}  // namespace bloomline::records
