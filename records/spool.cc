#include "bloomline/records/spool.h"

#include <algorithm>

namespace bloomline::records {

void Spool::append(std::string_view bytes) {
  const size_t kept = std::min(bytes.size(), most_held_ - held_);
  if (held_ + kept > head_.size()) head_.resize(std::min(2 * (held_ + kept), most_held_));
  held_ += bytes.copy(head_.data() + held_, kept);
  bytes.remove_prefix(kept);
  if (!bytes.empty()) file_.write(file_.extend(bytes.size()), bytes);
}

void Spool::read(uint64_t offset, std::span<char> buffer) const {
  if (offset < held_) {
    const size_t count =
        std::string_view(head_.data(), held_).copy(buffer.data(), buffer.size(), offset);
    buffer = buffer.subspan(count);
    offset += count;
  }
  if (!buffer.empty()) file_.read(offset - held_, buffer);
}

}  // namespace bloomline::records
