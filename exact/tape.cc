#include "bloomline/tape.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <string>

#include "bloomline/temporary_file.h"

namespace bloomline {
namespace {

File create_file(const std::filesystem::path& folder) {
  const std::string name = "a temporary file in " + folder.string();
  const int descriptor = create_temporary_file(folder);
  if (descriptor < 0) throw SpillError("create", name, errno);
  return {descriptor, name};
}

// Calls `transfer(done)`, a `pread` or a `pwrite`, until it has moved `size` bytes.
template <class Transfer>
void transfer_all(const char* action, const File& file, size_t size, const Transfer& transfer) {
  for (size_t done = 0; done < size;) {
    const ssize_t count = transfer(done);
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) throw SpillError(action, file.name(), count == 0 ? EIO : errno);
    done += count;
  }
}

}  // namespace

void SpillFile::check_folder(const std::filesystem::path& folder) { create_file(folder); }

void SpillFile::write(uint64_t offset, std::string_view bytes) {
  std::unique_lock lock(creating_);
  const File& file = file_ ? *file_ : file_.emplace(create_file(folder_));
  lock.unlock();
  transfer_all("write", file, bytes.size(), [&](size_t done) {
    return pwrite(file.descriptor(), &bytes[done], bytes.size() - done, offset + done);
  });
}

void SpillFile::read(uint64_t offset, std::span<char> buffer) const {
  const File& file = file_.value();
  transfer_all("read", file, buffer.size(), [&](size_t done) {
    return pread(file.descriptor(), &buffer[done], buffer.size() - done, offset + done);
  });
}

void Tape::append(std::string_view head, std::string_view rest) {
  const size_t bytes = head.size() + rest.size();
  if (bytes == 0) return;
  if (bytes <= capacity_) {
    std::ranges::copy(rest, std::ranges::copy(head, extend(bytes)).out);
    return;
  }
  // A long piece is a chunk of its own, and goes to the file without a copy.
  start_chunk();
  const uint64_t offset = file_->extend(sizeof(Link) + bytes);
  file_->write(offset, {buffer_.get(), sizeof(Link)});
  file_->write(offset + sizeof(Link), head);
  file_->write(offset + sizeof(Link) + head.size(), rest);
  link({offset, bytes});
}

void Tape::seal() {
  flush();
  buffer_.reset();
  room_ = 0;
}

void Tape::start_chunk() {
  flush();
  if (!buffer_) {
    buffer_ = std::make_unique_for_overwrite<char[]>(sizeof(Link) + capacity_);
    std::memset(buffer_.get(), 0, sizeof(Link));
  }
  room_ = capacity_;
}

void Tape::flush() {
  if (held_ == 0) return;
  const uint64_t offset = file_->extend(sizeof(Link) + held_);
  file_->write(offset, {buffer_.get(), sizeof(Link) + held_});
  link({offset, std::exchange(held_, 0)});
}

void Tape::link(const Link& chunk) {
  if (written_ == 0) {
    first_ = chunk;
  } else {
    file_->write(last_offset_, {reinterpret_cast<const char*>(&chunk), sizeof chunk});
  }
  last_offset_ = chunk.offset;
  written_ += chunk.bytes;
}

std::string_view Tape::Reader::next_chunk() {
  if (next_.bytes == 0) {
    if (tape_->held_ == 0 || std::exchange(has_read_buffer_, true)) return {};
    return {tape_->pieces(), tape_->held_};
  }
  const size_t bytes = next_.bytes;
  // The buffer grows for a long piece, and shrinks again after it.
  if (const size_t wanted = std::max(bytes, tape_->capacity_); wanted != capacity_) {
    buffer_.reset();
    buffer_ = std::make_unique_for_overwrite<char[]>(sizeof(Link) + wanted);
    capacity_ = wanted;
  }
  tape_->file_->read(next_.offset, {buffer_.get(), sizeof(Link) + bytes});
  std::memcpy(&next_, buffer_.get(), sizeof next_);
  return {buffer_.get() + sizeof(Link), bytes};
}

}  // namespace bloomline
