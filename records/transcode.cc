#include "records/transcode.h"

#include <bloomline/errors.h>
#include <bloomline/text.h>
#include <fmt/format.h>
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
  Transcoder(std::unique_ptr<Stream> stream, std::string name, std::string encoding,
             bool may_be_utf8)
      : stream_(std::move(stream)),
        name_(std::move(name)),
        encoding_(std::move(encoding)),
        may_be_utf8_(may_be_utf8),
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
    const std::string_view taken = stream_->ahead().substr(0, stream_->ahead().size() - in_left);
    if (may_be_utf8_) check_not_utf8(taken, {converted_.data(), out});
    stream_->skip(taken.size());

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

  // UTF-8 is valid in most other encodings too, but "Zoë" would become "ZoÃ«" and match nothing.
  void check_not_utf8(std::string_view taken, std::string_view converted) const {
    if (taken == converted) return;
    // The block may end within a character.
    for (int cut = 0; cut < 3 && !is_utf8(taken); ++cut) taken.remove_suffix(1);
    if (is_ascii(taken) || !is_utf8(taken)) return;
    throw Error(fmt::format(
        "{0} looks like UTF-8, and not like the {1} of --encoding; give --key-encoding UTF-8 if it "
        "is, or --key-encoding {1}",
        name_, encoding_));
  }

  std::unique_ptr<Stream> stream_;
  std::string name_;
  std::string encoding_;
  bool may_be_utf8_;
  iconv_t converter_;
  std::array<char, 128 * kKiB> converted_{};
  std::string_view ready_;
  uint64_t line_ = 1;
  bool ended_ = false;
};

}  // namespace

std::unique_ptr<Stream> to_utf8(std::unique_ptr<Stream> stream, const std::string& name,
                                const InputOptions& options) {
  const char* from = options.encoding ? options.encoding->c_str() : nullptr;
  bool may_be_utf8 = options.key_file && options.key_file->may_have_other_encoding;
  for (const ByteOrderMark& mark : kMarks) {
    if (!stream->starts_with(mark.bytes)) continue;
    from = mark.encoding;
    may_be_utf8 = false;
    break;
  }
  if (from == nullptr) return stream;
  return stream_of<Transcoder>(std::move(stream), name, from, may_be_utf8);
}

}  // namespace bloomline::records
