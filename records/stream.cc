#include "records/stream.h"

#include "bloomline/records/sizes.h"

namespace bloomline::records {

size_t Stream::read(std::span<char> buffer) {
  if (ahead().empty()) return read_source(buffer);
  const size_t count = ahead().copy(buffer.data(), buffer.size());
  skip(count);
  return count;
}

bool Stream::fetch() {
  constexpr size_t kFetchBytes = 64 * kKiB;
  held_.erase(0, start_);
  start_ = 0;
  const size_t before = held_.size();
  held_.resize(before + kFetchBytes);
  held_.resize(before + read_source(std::span(held_).subspan(before)));
  return held_.size() > before;
}

bool Stream::starts_with(std::string_view prefix) {
  while (ahead().size() < prefix.size() && prefix.starts_with(ahead()) && fetch()) {
  }
  return ahead().starts_with(prefix);
}

void Stream::put_back(std::string_view bytes) {
  if (bytes.size() <= start_ && !ahead().empty()) {
    start_ -= bytes.size();
    bytes.copy(held_.data() + start_, bytes.size());
  } else {
    std::string(bytes).append(ahead()).swap(held_);
    start_ = 0;
  }
}

size_t Stream::read_source(std::span<char> buffer) {
  const size_t count = source_ ? source_->read(buffer) : 0;
  if (count == 0) source_.reset();  // A terminal would wait for a second end of input.
  return count;
}

}  // namespace bloomline::records
