// Cutting the input into blocks of whole records.
#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <stop_token>
#include <string>
#include <vector>

#include "bloomline/records/block.h"
#include "bloomline/records/input.h"
#include "bloomline/records/observer.h"
#include "records/layout.h"
#include "records/read_ahead.h"

namespace bloomline::records {

/// One pass over an input. Every pass over a repeatable input gives the same blocks.
class Reader {
 public:
  Reader(const Input& input, Stage& stage, std::stop_token stop);

  /// Fills `block` with the next records, or returns false at the end. It waits for no more than
  /// one record. For one thread at a time.
  bool read(Block& block);

  /// Finds and hashes the keys of a block that was read. Any number of threads may call this at
  /// once.
  void parse(Block& block, std::optional<uint64_t> seed);

  /// Decompresses part of a later file while another thread is in `read`; see `ReadAhead::work`.
  bool work_ahead() { return read_ahead_.work(); }

  /// Call once all blocks are parsed. It calls `Layout::finish` for each file.
  void finish() const;

 private:
  void open_next_file();
  Layout::Frame fill(Block& block);
  size_t read_long_record(Block& block, size_t size);
  Layout::Frame frame_last_record(Block& block, size_t size);
  Layout::Frame take_records(Block& block, size_t size, bool is_last);

  const Input& input_;
  ReadAhead read_ahead_;
  size_t files_opened_ = 0;
  std::unique_ptr<Stream> stream_;  // Null between files.
  std::shared_ptr<const Layout> layout_;
  std::shared_ptr<const Heading> heading_;
  std::vector<std::shared_ptr<const Layout>> to_finish_;
  uint64_t index_ = 0;
  std::mutex type_mutex_;
  KeyType type_;  // Of all the blocks so far.
  uint64_t line_ = 0;
  uint64_t number_ = 0;
  size_t most_records_;
  size_t read_size_;
};

}  // namespace bloomline::records
