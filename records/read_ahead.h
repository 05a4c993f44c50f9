// Decompressing later files while an earlier one is being read.
#pragma once

#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "bloomline/records/input.h"
#include "records/stream.h"

namespace bloomline::records {

/// One file can be decompressed by only one thread, and records must stay in order. So the threads
/// that would wait for it decompress the next files into memory instead.
///
/// That work is only a head start. If it meets a fault or too large a window, it is thrown away,
/// and the file is read anew at its turn, so errors come in input order.
class ReadAhead {
 public:
  ReadAhead(const Input& input, Stage& stage, std::stop_token stop);
  ~ReadAhead();

  /// As `Input::open`. Files must be opened in order, by one thread at a time, and their streams
  /// must not outlive this.
  std::unique_ptr<Stream> open(size_t file);

  /// Decompresses one piece of a later file, or returns false if there is no such work or no room.
  /// Any number of threads may call this at once.
  bool work();

 private:
  class LaterFile;

  LaterFile* choose_file();
  Buffer take_piece();
  void give_back(Buffer piece);

  const Input& input_;
  Stage& stage_;
  std::stop_token stop_;
  uint64_t reserved_bytes_ = 0;  // For later files' text and decompressors.
  uint64_t decompressor_bytes_ = 0;
  size_t most_decompressors_ = 0;

  std::mutex mutex_;
  std::condition_variable piece_done_;
  std::map<size_t, std::unique_ptr<LaterFile>> later_files_;  // By file.
  size_t next_file_ = 0;  // The first file that is not yet opened.
  size_t pieces_left_ = 0;
  std::vector<Buffer> spare_pieces_;
};

}  // namespace bloomline::records
