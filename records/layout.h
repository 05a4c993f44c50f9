// How a file is cut into records, and where in a record its key is.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "bloomline/records/block.h"
#include "bloomline/records/input.h"
#include "records/stream.h"

namespace bloomline::records {

class Layout {
 public:
  /// A run of whole records.
  struct Frame {
    size_t bytes = 0;
    size_t records = 0;
    size_t lines = 0;
  };

  virtual ~Layout() = default;

  /// Finds the whole records at the start of `text`, up to about `most`, and puts their ends in
  /// `ends`. `is_last` says that the file ends with `text`. Blocks are framed one at a time and in
  /// order, so this does as little as it can. By default each line is a record.
  virtual Frame frame(std::string_view text, bool is_last, size_t most,
                      std::vector<uint32_t>& ends) const;

  /// Finds the records and columns of a framed block. Any number of threads may call this at once.
  virtual void parse(Block& block) const = 0;

  /// Why `rest`, which is left at the end of the file, is not a record.
  [[nodiscard]] virtual std::string explain_rest(std::string_view rest) const;

  /// Call once every block is parsed. Throws if, for example, no JSON record had the column.
  virtual void finish() const {}
  /// Whether `finish` is already sure to pass.
  [[nodiscard]] virtual bool is_known_good() const { return true; }
};

/// How to read a file, as its first lines show.
struct Opening {
  std::shared_ptr<const Layout> layout;
  Heading heading = {};
};

/// Chooses the layout of a file, and takes its header off the stream if it has one.
Opening open_layout(Stream& stream, const Input& input, size_t file);

/// Sets `block.records` from `block.ends`. It leaves out a byte order mark at the start of a
/// record, as `cat` leaves one where it joins files. Returns false if there was surely none.
bool split_records(Block& block);

/// The same, and makes the records, without their line ends, the block's one column.
void split_whole_records(Block& block);

/// Throws the error for `WholeRecords::kRefused`. The `reason` is as in "is JSON Lines".
[[noreturn]] void refuse_whole_records(const InputOptions& options, std::string_view name,
                                       std::string_view reason);

/// The end of an error about a file's columns: how to read KEYS as a list. Empty for other files.
std::string_view key_file_remedy(const InputOptions& options);

}  // namespace bloomline::records
