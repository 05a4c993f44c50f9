// Sources of bytes, and looking ahead in one.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string_view>
#include <utility>

#include "bloomline/records/buffer.h"

namespace bloomline::records {

class ByteSource {
 public:
  virtual ~ByteSource() = default;

  /// Waits for at least one byte, and returns how many it put into `buffer`; 0 means the end.
  virtual size_t read(std::span<char> buffer) = 0;

  /// Whether the bytes come from a pipe whose writer has paused, so that `read` may wait long.
  [[nodiscard]] virtual bool is_idle() const { return false; }
};

/// A source whose bytes can be looked at first, and put back.
class Stream final : public ByteSource {
 public:
  explicit Stream(std::unique_ptr<ByteSource> source) : source_(std::move(source)) {}

  size_t read(std::span<char> buffer) override;
  [[nodiscard]] bool is_idle() const override {
    return ahead().empty() && source_ && source_->is_idle();
  }

  /// The bytes that are next, as far as they have been fetched.
  [[nodiscard]] std::string_view ahead() const { return {held_.data() + start_, end_ - start_}; }
  /// Makes `ahead()` longer, or returns false at the end.
  bool fetch();
  /// Waits for no more bytes than it takes to tell.
  bool starts_with(std::string_view prefix);

  /// Passes over bytes of `ahead()`.
  void skip(size_t count) { start_ += count; }
  void put_back(std::string_view bytes);

 private:
  size_t read_source(std::span<char> buffer);
  void rearrange(size_t room_before, size_t room_after);

  std::unique_ptr<ByteSource> source_;  // Null after its end.
  Buffer held_;
  size_t start_ = 0;
  size_t end_ = 0;
};

template <class Source, class... Arguments>
std::unique_ptr<Stream> stream_of(Arguments&&... arguments) {
  return std::make_unique<Stream>(std::make_unique<Source>(std::forward<Arguments>(arguments)...));
}

}  // namespace bloomline::records
