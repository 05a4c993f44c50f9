#include "records/returns.h"

#include <bloomline/errors.h>

#include <algorithm>

namespace bloomline::records {
namespace {

class ReturnConverter final : public ByteSource {
 public:
  ReturnConverter(std::unique_ptr<Stream> stream, std::string name)
      : stream_(std::move(stream)), name_(std::move(name)) {}

  size_t read(std::span<char> buffer) override {
    const std::span bytes = buffer.first(stream_->read(buffer));
    if (std::string_view(bytes.data(), bytes.size()).find('\n') != std::string_view::npos) {
      throw Error(name_ +
                  " has a line feed after many lines that end in a carriage return alone; pipe it "
                  "through `tr '\\r' '\\n'`");
    }
    std::ranges::replace(bytes, '\r', '\n');
    return bytes.size();
  }

  [[nodiscard]] bool is_idle() const override { return stream_->is_idle(); }

 private:
  std::unique_ptr<Stream> stream_;
  std::string name_;
};

}  // namespace

std::unique_ptr<Stream> convert_lone_returns(std::unique_ptr<Stream> stream,
                                             const std::string& name, size_t longest_line) {
  size_t searched = 0;
  do {
    if (stream->ahead().find('\n', searched) != std::string_view::npos) return stream;
    searched = stream->ahead().size();
  } while (searched <= longest_line && stream->fetch());
  if (stream->ahead().find('\r') == std::string_view::npos) return stream;
  return stream_of<ReturnConverter>(std::move(stream), name);
}

}  // namespace bloomline::records
