#include "records/transcode.h"

#include <bloomline/errors.h>
#include <fmt/core.h>
#include <iconv.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdint>

#include "bloomline/records/sizes.h"

namespace bloomline::records {
namespace {

using namespace std::string_view_literals;

struct ByteOrderMark {
  std::string_view bytes;
  const char* encoding;  // Null where there is nothing to convert.
};

constexpr std::array kMarks{
    ByteOrderMark{"\xef\xbb\xbf", nullptr}, ByteOrderMark{"\xff\xfe\0\0"sv, "UTF-32LE"},
    ByteOrderMark{"\xff\xfe", "UTF-16LE"},  ByteOrderMark{"\0\0\xfe\xff"sv, "UTF-32BE"},
    ByteOrderMark{"\xfe\xff", "UTF-16BE"},
};

class Transcoder final : public ByteSource {
 public:
  Transcoder(std::unique_ptr<Stream> stream, std::string name, std::string encoding)
      : stream_(std::move(stream)),
        name_(std::move(name)),
        encoding_(std::move(encoding)),
        converter_(iconv_open("UTF-8", encoding_.c_str())) {
    if (reinterpret_cast<intptr_t>(converter_) == -1) {
      throw Error(fmt::format("unknown encoding \"{}\"; `iconv -l` lists the names", encoding_));
    }
  }
  Transcoder(const Transcoder&) = delete;
  Transcoder& operator=(const Transcoder&) = delete;
  ~Transcoder() override { iconv_close(converter_); }

  size_t read(std::span<char> buffer) override {
    while (ready_.empty() && !ended_) convert();
    const size_t count = ready_.copy(buffer.data(), buffer.size());
    ready_.remove_prefix(count);
    return count;
  }

  [[nodiscard]] bool is_idle() const override { return ready_.empty() && stream_->is_idle(); }

 private:
  void convert() {
    char* in = const_cast<char*>(stream_->ahead().data());
    size_t in_left = stream_->ahead().size();
    char* out = converted_.data();
    size_t out_left = converted_.size();
    const bool is_invalid =
        iconv(converter_, &in, &in_left, &out, &out_left) == SIZE_MAX && errno == EILSEQ;
    stream_->skip(stream_->ahead().size() - in_left);

    if (out == converted_.data() && (is_invalid || !stream_->fetch())) {
      if (in_left > 0) {
        throw Error(fmt::format("{}, line {}: the text is not valid {}", name_, line_, encoding_));
      }
      iconv(converter_, nullptr, nullptr, &out, &out_left);  // Some encodings hold a letter back.
      ended_ = true;
    }
    ready_ = {converted_.data(), out};
    line_ += std::ranges::count(ready_, '\n');
  }

  std::unique_ptr<Stream> stream_;
  std::string name_;
  std::string encoding_;
  iconv_t converter_;
  std::array<char, 128 * kKiB> converted_{};
  std::string_view ready_;
  uint64_t line_ = 1;
  bool ended_ = false;
};

}  // namespace

std::unique_ptr<Stream> to_utf8(std::unique_ptr<Stream> stream, const std::string& name,
                                const std::optional<std::string>& encoding) {
  const char* from = encoding ? encoding->c_str() : nullptr;
  for (const ByteOrderMark& mark : kMarks) {
    if (!stream->starts_with(mark.bytes)) continue;

    from = mark.encoding;
    break;
  }
  if (from == nullptr) return stream;
  return stream_of<Transcoder>(std::move(stream), name, from);
}

}  // namespace bloomline::records
