#include "records/decompress.h"

#include <bloomline/errors.h>
#include <bzlib.h>
#include <fmt/format.h>
#include <isa-l/igzip_lib.h>
#include <lzma.h>
#include <zstd.h>
#include <zstd_errors.h>

#include <algorithm>
#include <new>

namespace bloomline::records {
namespace {

using namespace std::string_view_literals;

// A compressed file is one or more parts, joined end to end and perhaps padded with zeros.
class Decompressor : public ByteSource {
 public:
  Decompressor(std::unique_ptr<Stream> stream, std::string name, Limits limits)
      : stream_(std::move(stream)), name_(std::move(name)), limits_(std::move(limits)) {}
  Decompressor(const Decompressor&) = delete;
  Decompressor& operator=(const Decompressor&) = delete;

  size_t read(std::span<char> buffer) final {
    size_t count = 0;
    while (count == 0 && (is_in_part_ || find_next_part())) {
      const std::string_view ahead = stream_->ahead();
      const Step step = decode(ahead, buffer);
      stream_->skip(ahead.size() - step.input_left);
      count = buffer.size() - step.room_left;
      is_in_part_ = !step.ends_part;
      const bool is_starved = is_in_part_ && count == 0 && step.input_left == ahead.size();
      if (is_starved) fetch_more();
    }
    return count;
  }

  [[nodiscard]] bool is_idle() const final { return stream_->is_idle(); }

 protected:
  struct Step {
    size_t input_left;
    size_t room_left;
    bool ends_part;
  };

  [[nodiscard]] Stream& stream() const { return *stream_; }

  void fetch_more() {
    if (!stream_->fetch()) fail("it ends too soon");
  }

  [[noreturn]] void fail(std::string_view reason) const {
    throw Error(
        fmt::format("cannot decompress {}: it is damaged or truncated ({})", name_, reason));
  }

  // The file asks the decoder to keep a `window` of earlier text, and `used` bytes of that are
  // needed so far. Throws if they do not fit in memory.
  void check_window(uint64_t window, uint64_t used) const {
    if (std::min(window, used) <= limits_.window_bytes) {
      return limits_.before_window(std::min(window, used));
    }
    const double memory =
        limits_.memory + (window - limits_.window_bytes) * Limits::kMemoryPerWindowByte;
    throw Error(fmt::format(
        "decompressing {} takes a window of {}, too much for --memory {}; give --memory {:.0f}M, "
        "or decompress it into a pipe",
        name_, format_size(window), format_size(limits_.memory), memory / kMiB + 1));
  }

 private:
  virtual void start_part() = 0;
  virtual Step decode(std::string_view input, std::span<char> room) = 0;

  bool find_next_part() {
    while (stream_->starts_with("\0"sv)) stream_->skip(1);
    if (stream_->ahead().empty()) return false;
    start_part();
    return true;
  }

  std::unique_ptr<Stream> stream_;
  std::string name_;
  Limits limits_;
  bool is_in_part_ = false;
};

constexpr std::string_view kBadData = "its data or its checksum is wrong";

class Gzip final : public Decompressor {
 public:
  using Decompressor::Decompressor;

 private:
  // `isal_inflate` misreads a header that comes in pieces, so that is read apart, and all at once.
  void start_part() override {
    for (;; fetch_more()) {
      isal_inflate_init(&state_);
      supply(stream().ahead());
      isal_gzip_header header{};
      isal_gzip_header_init(&header);
      const int status = isal_read_gzip_header(&state_, &header);
      if (status == ISAL_DECOMP_OK) break;
      if (status != ISAL_END_INPUT || stream().ahead().size() > kMiB) fail("a header is wrong");
    }
    stream().skip(stream().ahead().size() - state_.avail_in);
    state_.crc_flag = ISAL_GZIP_NO_HDR_VER;
  }

  Step decode(std::string_view input, std::span<char> room) override {
    supply(input);
    state_.next_out = reinterpret_cast<uint8_t*>(room.data());
    state_.avail_out = room.size();
    if (isal_inflate(&state_) != ISAL_DECOMP_OK) fail(kBadData);
    return {state_.avail_in, state_.avail_out, state_.block_state == ISAL_BLOCK_FINISH};
  }

  void supply(std::string_view input) {
    state_.next_in = reinterpret_cast<uint8_t*>(const_cast<char*>(input.data()));
    state_.avail_in = input.size();
  }

  inflate_state state_{};
};

class Zstd final : public Decompressor {
 public:
  using Decompressor::Decompressor;

 private:
  void start_part() override {
    if (!context_) throw std::bad_alloc();
    const uint64_t window = window_of_frame();
    check_window(window, window);
    ZSTD_DCtx_setParameter(context_.get(), ZSTD_d_windowLogMax,
                           ZSTD_dParam_getBounds(ZSTD_d_windowLogMax).upperBound);
  }

  // zstd gives a frame's window only through its unstable interface, so this reads the header
  // itself. See section 3.1.1.1 of RFC 8878.
  uint64_t window_of_frame() {
    constexpr size_t kLongestHeader = 18;
    for (;; fetch_more()) {
      const std::string_view header = stream().ahead();
      const uint64_t content = ZSTD_getFrameContentSize(header.data(), header.size());
      if (content == ZSTD_CONTENTSIZE_ERROR) {
        if (header.size() >= kLongestHeader) fail("a header is wrong");
        continue;
      }
      const bool is_one_segment = (header[4] & 0x20) != 0;
      if (is_one_segment) return content;
      const auto descriptor = static_cast<uint8_t>(header[5]);
      return std::min(content, (uint64_t{8} + descriptor % 8) << (7 + descriptor / 8));
    }
  }

  Step decode(std::string_view input, std::span<char> room) override {
    ZSTD_inBuffer in{input.data(), input.size(), 0};
    ZSTD_outBuffer out{room.data(), room.size(), 0};
    const size_t status = ZSTD_decompressStream(context_.get(), &out, &in);
    if (ZSTD_getErrorCode(status) == ZSTD_error_memory_allocation) throw std::bad_alloc();
    if (ZSTD_isError(status) != 0) fail(ZSTD_getErrorName(status));
    return {in.size - in.pos, out.size - out.pos, status == 0};
  }

  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context_{ZSTD_createDCtx(), ZSTD_freeDCtx};
};

class Xz final : public Decompressor {
 public:
  using Decompressor::Decompressor;
  ~Xz() override { lzma_end(&state_); }

 private:
  void start_part() override {
    if (lzma_stream_decoder(&state_, UINT64_MAX, 0) != LZMA_OK) throw std::bad_alloc();
  }

  Step decode(std::string_view input, std::span<char> room) override {
    state_.next_in = reinterpret_cast<const uint8_t*>(input.data());
    state_.avail_in = input.size();
    state_.next_out = reinterpret_cast<uint8_t*>(room.data());
    state_.avail_out = room.size();
    const lzma_ret status = lzma_code(&state_, LZMA_RUN);
    if (status == LZMA_MEM_ERROR) throw std::bad_alloc();
    if (status != LZMA_OK && status != LZMA_STREAM_END && status != LZMA_BUF_ERROR) fail(kBadData);
    // Even the smallest xz file names a window of 8 MiB, but it fills only as text comes out.
    check_window(lzma_memusage(&state_), state_.total_out);
    return {state_.avail_in, state_.avail_out, status == LZMA_STREAM_END};
  }

  lzma_stream state_{};
};

class Bzip2 final : public Decompressor {
 public:
  using Decompressor::Decompressor;
  ~Bzip2() override { BZ2_bzDecompressEnd(&state_); }

 private:
  void start_part() override {
    BZ2_bzDecompressEnd(&state_);
    if (BZ2_bzDecompressInit(&state_, 0, 0) != BZ_OK) throw std::bad_alloc();
  }

  Step decode(std::string_view input, std::span<char> room) override {
    state_.next_in = const_cast<char*>(input.data());
    state_.avail_in = input.size();
    state_.next_out = room.data();
    state_.avail_out = room.size();
    const int status = BZ2_bzDecompress(&state_);
    if (status == BZ_MEM_ERROR) throw std::bad_alloc();
    if (status != BZ_OK && status != BZ_STREAM_END) fail(kBadData);
    return {state_.avail_in, state_.avail_out, status == BZ_STREAM_END};
  }

  bz_stream state_{};
};

// "BZh" may be text. In bzip2 a digit follows, and then the mark of a block or of the end.
bool is_bzip2(Stream& stream) {
  for (char digit = '1'; digit <= '9'; ++digit) {
    const std::string start = std::string("BZh") + digit;
    if (stream.starts_with(start + "1AY&SY") || stream.starts_with(start + "\x17rE8P\x90")) {
      return true;
    }
  }
  return false;
}

}  // namespace

Compression compression_of(Stream& stream) {
  if (stream.starts_with("\x1f\x8b\x08")) return Compression::kGzip;
  // The second is the skippable frame that pzstd puts first.
  if (stream.starts_with("\x28\xb5\x2f\xfd") || stream.starts_with("\x50\x2a\x4d\x18")) {
    return Compression::kZstd;
  }
  if (stream.starts_with("\xfd\x37zXZ\0"sv)) return Compression::kXz;
  return is_bzip2(stream) ? Compression::kBzip2 : Compression::kNone;
}

std::unique_ptr<Stream> decompress(std::unique_ptr<Stream> stream, const std::string& name,
                                   const Limits& limits) {
  switch (compression_of(*stream)) {
    case Compression::kGzip:
      return stream_of<Gzip>(std::move(stream), name, limits);
    case Compression::kZstd:
      return stream_of<Zstd>(std::move(stream), name, limits);
    case Compression::kXz:
      return stream_of<Xz>(std::move(stream), name, limits);
    case Compression::kBzip2:
      return stream_of<Bzip2>(std::move(stream), name, limits);
    case Compression::kNone:
      break;
  }
  return stream;
}

}  // namespace bloomline::records
