#include "records/compress.h"

#include <bloomline/errors.h>
#include <bzlib.h>
#include <isa-l/igzip_lib.h>
#include <lzma.h>
#include <zstd.h>
#include <zstd_errors.h>

#include <new>
#include <vector>

#include "bloomline/records/sizes.h"

namespace bloomline::records {
namespace {

void check(bool succeeded, bool lacks_memory = false) {
  if (lacks_memory) throw std::bad_alloc();
  if (!succeeded) throw Error("the compressor failed");
}

class Gzip final : public Compressor {
 public:
  Gzip() {
    isal_deflate_init(&state_);
    state_.gzip_flag = IGZIP_GZIP;
    state_.level = 2;  // igzip's default.
    state_.level_buf = tables_.data();
    state_.level_buf_size = tables_.size();
  }

 private:
  Step encode(std::string_view input, std::span<char> room, bool is_last) override {
    state_.next_in = reinterpret_cast<uint8_t*>(const_cast<char*>(input.data()));
    state_.avail_in = input.size();
    state_.next_out = reinterpret_cast<uint8_t*>(room.data());
    state_.avail_out = room.size();
    state_.end_of_stream = is_last ? 1 : 0;
    check(isal_deflate(&state_) == COMP_OK);
    return {state_.avail_in, state_.avail_out, state_.internal_state.state == ZSTATE_END};
  }

  isal_zstream state_{};
  std::vector<uint8_t> tables_ = std::vector<uint8_t>(ISAL_DEF_LVL2_DEFAULT);
};

class Zstd final : public Compressor {
 public:
  Zstd() {
    if (!context_) throw std::bad_alloc();
    ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_checksumFlag, 1);
  }

 private:
  Step encode(std::string_view input, std::span<char> room, bool is_last) override {
    ZSTD_inBuffer in{input.data(), input.size(), 0};
    ZSTD_outBuffer out{room.data(), room.size(), 0};
    const size_t status =
        ZSTD_compressStream2(context_.get(), &out, &in, is_last ? ZSTD_e_end : ZSTD_e_continue);
    check(ZSTD_isError(status) == 0, ZSTD_getErrorCode(status) == ZSTD_error_memory_allocation);
    return {in.size - in.pos, out.size - out.pos, status == 0};
  }

  std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context_{ZSTD_createCCtx(), ZSTD_freeCCtx};
};

class Xz final : public Compressor {
 public:
  // xz's own default, 6, takes ten times the memory and several times as long.
  static constexpr uint32_t kPreset = 1;

  Xz() {
    const lzma_ret status = lzma_easy_encoder(&state_, kPreset, LZMA_CHECK_CRC64);
    check(status == LZMA_OK, status == LZMA_MEM_ERROR);
  }
  ~Xz() override { lzma_end(&state_); }

 private:
  Step encode(std::string_view input, std::span<char> room, bool is_last) override {
    state_.next_in = reinterpret_cast<const uint8_t*>(input.data());
    state_.avail_in = input.size();
    state_.next_out = reinterpret_cast<uint8_t*>(room.data());
    state_.avail_out = room.size();
    const lzma_ret status = lzma_code(&state_, is_last ? LZMA_FINISH : LZMA_RUN);
    check(status == LZMA_OK || status == LZMA_STREAM_END, status == LZMA_MEM_ERROR);
    return {state_.avail_in, state_.avail_out, status == LZMA_STREAM_END};
  }

  lzma_stream state_{};
};

class Bzip2 final : public Compressor {
 public:
  Bzip2() {
    constexpr int kLevel = 9;  // bzip2's default.
    const int status = BZ2_bzCompressInit(&state_, kLevel, 0, 0);
    check(status == BZ_OK, status == BZ_MEM_ERROR);
  }
  ~Bzip2() override { BZ2_bzCompressEnd(&state_); }

 private:
  Step encode(std::string_view input, std::span<char> room, bool is_last) override {
    state_.next_in = const_cast<char*>(input.data());
    state_.avail_in = input.size();
    state_.next_out = room.data();
    state_.avail_out = room.size();
    const int status = BZ2_bzCompress(&state_, is_last ? BZ_FINISH : BZ_RUN);
    check(status >= BZ_OK);
    return {state_.avail_in, state_.avail_out, status == BZ_STREAM_END};
  }

  bz_stream state_{};
};

}  // namespace

size_t compressor_bytes(Compression compression) {
  switch (compression) {
    case Compression::kGzip:
      return kMiB;
    case Compression::kZstd:
      return 4 * kMiB;
    case Compression::kXz:
    case Compression::kBzip2:
      return 9 * kMiB;
    case Compression::kNone:
      break;
  }
  return 0;
}

std::unique_ptr<Compressor> Compressor::make(Compression compression) {
  switch (compression) {
    case Compression::kGzip:
      return std::make_unique<Gzip>();
    case Compression::kZstd:
      return std::make_unique<Zstd>();
    case Compression::kXz:
      return std::make_unique<Xz>();
    case Compression::kBzip2:
      return std::make_unique<Bzip2>();
    case Compression::kNone:
      break;
  }
  return nullptr;
}

Compressor::Compressor() { room_.resize(120 * kKiB); }

void Compressor::write(std::string_view bytes, const File& file) {
  while (!bytes.empty()) {
    bytes.remove_prefix(bytes.size() - encode_to(file, bytes, false).input_left);
  }
}

void Compressor::finish(const File& file) {
  while (!encode_to(file, "", true).is_finished) {
  }
}

Compressor::Step Compressor::encode_to(const File& file, std::string_view input, bool is_last) {
  const Step step = encode(input, room_.span(), is_last);
  file.write(std::as_bytes(room_.span().first(room_.size() - step.room_left)));
  return step;
}

}  // namespace bloomline::records
