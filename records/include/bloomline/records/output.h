// Where records are written.
#pragma once

#include <bloomline/file.h>

#include <deque>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "bloomline/records/block.h"
#include "bloomline/records/compression.h"
#include "bloomline/records/input.h"

namespace bloomline::records {

class Compressor;

/// Takes the blocks of one input, each once and in order.
class Destination {
 public:
  virtual ~Destination() = default;

  /// Throws, before anything is written, for what is known to go wrong with this input.
  virtual void prepare(const Input& input) = 0;
  /// Writes `block.text`, after the file's heading if this output needs one.
  virtual void print(const Block& block) = 0;
  /// Call after the last block. A file that is not committed keeps its old content.
  virtual void commit() = 0;
};

/// Standard output, or a file that is replaced at `commit`. It gets the first file's heading, and
/// refuses a file that does not agree with that. Nothing is buffered but by a compressor.
class Output final : public Destination {
 public:
  /// A file is compressed as its name says, or else as `otherwise` does. Throws `ArgumentError` for
  /// a name such as "a.parquet", since that format cannot be written.
  explicit Output(const std::optional<std::string>& path = std::nullopt,
                  Observer& observer = Observer::none(),
                  Compression otherwise = Compression::kNone);
  ~Output() override;

  /// Throws if this output is a file of `input`, as after `>> input`. Reading would never end.
  void check_is_not_in(const Input& input) const;
  void write(std::string_view bytes);

  void prepare(const Input& input) override;
  void print(const Block& block) override;
  void commit() override;

 private:
  [[nodiscard]] const File& file() const {
    return replacement_ ? replacement_->file() : *standard_output_;
  }

  Observer& observer_;
  std::optional<AtomicFile> replacement_;
  std::optional<File> standard_output_;
  std::unique_ptr<Compressor> compressor_;
  bool is_terminal_ = false;
  std::shared_ptr<const Heading> heading_;  // Null until it is printed.
  std::string heading_source_;
};

/// One output for each input file, with its name, heading and compression. Each is committed when
/// the next begins.
class OutputFolder final : public Destination {
 public:
  explicit OutputFolder(std::filesystem::path folder) : folder_(std::move(folder)) {}

  /// The compression for an input's output: what the input's name says, or else what it has.
  static Compression compression_for(const std::string& input_path);
  /// The file in `folder` that takes the records of that input.
  static std::filesystem::path path_in(const std::filesystem::path& folder,
                                       const std::string& input_path);

  /// Makes the folder. Throws if two inputs have one name, or an output would replace an input.
  void prepare(const Input& input) override;
  void print(const Block& block) override;
  void commit() override;

 private:
  [[nodiscard]] std::filesystem::path path_for(size_t file) const;

  std::filesystem::path folder_;
  const Input* input_ = nullptr;
  std::optional<Output> output_;
  std::deque<std::string> printed_rows_;  // Top rows already written, which must not come twice.
};

}  // namespace bloomline::records
