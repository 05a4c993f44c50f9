#include "records/read_ahead.h"

#include <algorithm>
#include <deque>
#include <exception>
#include <utility>

namespace bloomline::records {
namespace {

// A thread decompresses this much at a time. With less, it returns sooner to the current file.
constexpr size_t kPieceBytes = 256 * kKiB;
// With more, threads get further ahead in large files, but less memory is left for keys.
constexpr uint64_t kMostReservedBytes = 256 * kMiB;
// Enough for bzip2, and for the windows of zstd and xz at all but their extreme levels.
constexpr uint64_t kLeastDecompressorBytes = 10 * kMiB;

}  // namespace

// A file's text as far as it was decompressed ahead, and the stream that has the rest.
class ReadAhead::LaterFile final : public ByteSource {
 public:
  enum class State { kPaused, kBusy, kEnded, kFailed };

  LaterFile(ReadAhead& owner, size_t file) : owner_(owner), file_(file) {}

  // Appends a piece, and returns the state that follows.
  State extend(Buffer piece) {
    try {
      auto& [buffer, size] = pieces_.emplace_back(Piece{std::move(piece)});
      buffer.resize(kPieceBytes);
      while (size < kPieceBytes && !has_ended_) {
        const size_t count = rest().read(buffer.span().subspan(size));
        has_ended_ = count == 0;
        size += count;
      }
      if (has_ended_) rest_.reset();
      return has_ended_ ? State::kEnded : State::kPaused;
    } catch (const std::exception&) {
      rest_.reset();
      return State::kFailed;
    }
  }

  void give_back_pieces() {
    for (; !pieces_.empty(); pieces_.pop_front()) owner_.give_back(std::move(pieces_[0].buffer));
  }

  // Call when the reader gets to this file. Its window may then be as large as any file's.
  void make_current() {
    is_current_ = true;
    before_window(window_bytes_);
  }

  size_t read(std::span<char> buffer) override {
    while (!pieces_.empty()) {
      const std::string_view text(pieces_[0].buffer.data(), pieces_[0].size);
      const size_t count = text.copy(buffer.data(), buffer.size(), offset_);
      offset_ += count;
      if (count > 0) return count;
      owner_.give_back(std::move(pieces_[0].buffer));
      pieces_.pop_front();
      offset_ = 0;
    }
    return has_ended_ ? 0 : rest().read(buffer);
  }

  [[nodiscard]] bool is_idle() const override { return rest_ && rest_->is_idle(); }

  State state = State::kPaused;  // Guarded by the owner's mutex.

 private:
  struct Piece {
    Buffer buffer;
    size_t size = 0;
  };

  Stream& rest() {
    if (!rest_) {
      Limits limits = owner_.input_.limits();
      limits.before_window = [this](uint64_t bytes) { before_window(bytes); };
      rest_ = owner_.input_.open(file_, owner_.stage_, owner_.stop_, limits);
    }
    return *rest_;
  }

  void before_window(uint64_t bytes) {
    window_bytes_ = bytes;
    if (is_current_) return owner_.input_.limits().before_window(owner_.reserved_bytes_ + bytes);
    if (bytes > owner_.decompressor_bytes_) throw std::bad_alloc();
  }

  ReadAhead& owner_;
  size_t file_;
  std::deque<Piece> pieces_;
  size_t offset_ = 0;  // In the first piece.
  std::unique_ptr<Stream> rest_;
  uint64_t window_bytes_ = 0;
  bool has_ended_ = false;
  bool is_current_ = false;
};

ReadAhead::ReadAhead(const Input& input, Stage& stage, std::stop_token stop)
    : input_(input), stage_(stage), stop_(std::move(stop)) {
  // A third of the memory is for decompressors, and the rest for their text.
  const uint64_t bytes = std::min(input.limits().window_bytes / 4, kMostReservedBytes);
  const size_t decompressors =
      std::min<uint64_t>(input.limits().threads - 1, bytes / 3 / kLeastDecompressorBytes);
  bool has_work = false;
  for (size_t file = 1; file < input.file_count() && !has_work; ++file) {
    has_work = input.is_compressed_file(file);
  }
  if (decompressors == 0 || !has_work) return;
  reserved_bytes_ = bytes;
  most_decompressors_ = decompressors;
  decompressor_bytes_ = bytes / 3 / decompressors;
  pieces_left_ = bytes / 3 * 2 / kPieceBytes;
}

ReadAhead::~ReadAhead() = default;

std::unique_ptr<Stream> ReadAhead::open(size_t file) {
  if (reserved_bytes_ == 0) return input_.open(file, stage_, stop_);
  std::unique_ptr<LaterFile> later;
  {
    std::unique_lock lock(mutex_);
    next_file_ = std::max(next_file_, file + 1);
    if (auto node = later_files_.extract(file)) later = std::move(node.mapped());
    piece_done_.wait(lock, [&] { return !later || later->state != LaterFile::State::kBusy; });
  }
  if (later && later->state == LaterFile::State::kFailed)
    std::exchange(later, nullptr)->give_back_pieces();
  if (!later) later = std::make_unique<LaterFile>(*this, file);
  later->make_current();
  return std::make_unique<Stream>(std::move(later));
}

bool ReadAhead::work() try {
  if (reserved_bytes_ == 0) return false;
  std::unique_lock lock(mutex_);
  LaterFile* later = pieces_left_ > 0 && !stop_.stop_requested() ? choose_file() : nullptr;
  if (later == nullptr) return false;
  later->state = LaterFile::State::kBusy;
  Buffer piece = take_piece();
  lock.unlock();
  const LaterFile::State state = later->extend(std::move(piece));
  lock.lock();
  later->state = state;
  piece_done_.notify_all();
  return true;
} catch (const std::bad_alloc&) {
  return false;
}

// The earliest file that nobody is working on, since its text is needed soonest.
ReadAhead::LaterFile* ReadAhead::choose_file() {
  size_t busy = 0;
  for (const auto& [file, later] : later_files_) {
    if (later->state == LaterFile::State::kPaused) return later.get();
    if (later->state == LaterFile::State::kBusy) ++busy;
  }
  while (next_file_ < input_.file_count() && !input_.is_compressed_file(next_file_)) ++next_file_;
  if (next_file_ == input_.file_count() || busy == most_decompressors_) return nullptr;
  const size_t file = next_file_++;
  return later_files_.emplace(file, std::make_unique<LaterFile>(*this, file)).first->second.get();
}

Buffer ReadAhead::take_piece() {
  --pieces_left_;
  if (spare_pieces_.empty()) return {};
  Buffer piece = std::move(spare_pieces_.back());
  spare_pieces_.pop_back();
  return piece;
}

void ReadAhead::give_back(Buffer piece) {
  const std::lock_guard lock(mutex_);
  spare_pieces_.push_back(std::move(piece));
  ++pieces_left_;
}

}  // namespace bloomline::records
