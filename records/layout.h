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

  /// Finds the whole records at the start of `text`, or about `most` of them, and puts their ends
  /// in `ends`. `is_last` says that the file ends with `text`. This is all of the parsing that must
  /// go in input order. By default each line is a record.
  virtual Frame frame(std::string_view text, bool is_last, size_t most,
                      std::vector<uint32_t>& ends) const;

  /// Finds the records and columns of a framed block. Any number of threads may call this at once.
  virtual void parse(Block& block) const = 0;

  /// Why `rest`, which is left at the end of the file, is not a record.
  [[nodiscard]] virtual std::string explain_rest(std::string_view rest) const;

  /// Throws for what shows only once every block is parsed.
  virtual void finish() const {}
  /// Whether `finish` is already sure to pass.
  [[nodiscard]] virtual bool is_settled() const { return true; }
};

/// What the start of a file tells.
struct Opening {
  std::shared_ptr<const Layout> layout;
  Heading heading = {};
};

/// Chooses the layout of a file, and takes its header off the stream if it has one.
Opening open_layout(Stream& stream, const Input& input, size_t file);

/// Sets `block.records` from `block.ends`, less the byte order marks that `cat` leaves at the start
/// of a line when it joins files. Returns false if there were none.
bool split_records(Block& block);

/// The same, and makes the records, without their line ends, the block's one column.
void split_whole_records(Block& block);

/// What a message about a file's columns ends with, if that file may be a list of keys.
std::string_view key_file_remedy(const InputOptions& options);

}  // namespace bloomline::records
