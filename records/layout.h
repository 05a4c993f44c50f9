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
  /// in `ends`. This is all of the parsing that must go in input order. By default each line is
  /// one.
  virtual Frame frame(std::string_view text, size_t most, std::vector<uint32_t>& ends) const;

  /// Finds the keys of a framed block. Any number of threads may call this at once.
  virtual void parse(Block& block) const = 0;

  /// Why `rest`, which is left at the end of the file, is not a record.
  [[nodiscard]] virtual std::string explain_rest(std::string_view rest) const;

  /// Throws for what shows only once every block is parsed.
  virtual void finish() const {}
};

/// What the start of a file tells.
struct Opening {
  std::shared_ptr<const Layout> layout;
  std::string header = {};                ///< A table's header and the rows above it, as they were.
  std::vector<std::string> columns = {};  ///< The names in that header.
  bool has_column = true;                 ///< Whether keys are fields, and not whole records.
};

/// Chooses the layout of a file, and takes its header off the stream if it has one.
Opening open_layout(Stream& stream, const Input& input, size_t file);

/// Sets `block.records` from `block.ends`.
void split_records(Block& block);

}  // namespace bloomline::records
