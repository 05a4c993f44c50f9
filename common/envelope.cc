#include "bloomline/envelope.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cerrno>
#include <cstring>
#include <vector>

#include "bloomline/errors.h"
#include "bloomline/message.h"
#include "bloomline/parallel.h"
#include "common/xxh3.h"

namespace bloomline::format {

/// The checksum of everything in a file after its 64-byte header.
class Checksum {
 public:
  Checksum() { XXH3_64bits_reset(&state_); }
  void add(std::span<const std::byte> bytes) {
    XXH3_64bits_update(&state_, bytes.data(), bytes.size());
  }
  [[nodiscard]] uint64_t value() const { return XXH3_64bits_digest(&state_); }

 private:
  XXH3_state_t state_{};
};

namespace {

// As in PNG, the first byte has its high bit set and the last two are a line end. A transfer that
// treats the file as text changes one of those, and so is noticed.
constexpr std::array<char, 8> kSignature{'\x89', 'B', 'L', 'O', 'O', 'M', '\r', '\n'};

constexpr uint8_t kIgnoresCase = 1;
constexpr uint8_t kTrims = 2;

// Every version keeps `signature`, `version` and `header_checksum` where they are.
struct Fields {
  std::array<char, 8> signature;
  uint32_t version;
  Content content;
  uint8_t lines_per_key;
  uint8_t text_options;
  uint8_t column_count;
  uint64_t seed;
  uint32_t line_count;
  ColumnType only_column;  // Zeros for a compound key, whose types follow the header.
  uint64_t capacity;
  double fpr;
  uint64_t body_checksum;
  uint64_t header_checksum;
};
static_assert(sizeof(Fields) == kHeaderBytes && sizeof(ColumnType) == 4);

// Version 1 has only filters of plain keys. It differs from `Fields` in these bytes alone.
struct FieldsOfVersion1 {
  std::array<char, 12> before;
  uint16_t key_kind;
  uint16_t lines_per_key;
  uint64_t seed;
  uint64_t line_count;
  std::array<char, 32> after;
};

uint64_t checksum_of(const Fields& fields) {
  return XXH3_64bits(&fields, offsetof(Fields, header_checksum));
}

// The number of column types stored after the header, counting the zeros that pad them to a
// multiple of 64 bytes.
size_t listed_columns(size_t column_count) {
  constexpr size_t kPerBlock = kHeaderBytes / sizeof(ColumnType);
  return column_count > 1 ? divide_up(column_count, kPerBlock) * kPerBlock : 0;
}

std::vector<std::byte> column_list(const KeyType& key_type) {
  std::vector<std::byte> list(body_offset(key_type) - kHeaderBytes);
  if (!list.empty()) std::ranges::copy(std::as_bytes(key_type.columns()), list.begin());
  return list;
}

std::array<std::byte, kHeaderBytes> encode(const Header& header, uint64_t body_checksum) {
  const KeyType& type = header.key_type;
  const Shape& shape = header.parameters.shape;
  Fields fields{.signature = kSignature,
                .version = kVersion,
                .content = header.content,
                .lines_per_key = static_cast<uint8_t>(shape.lines_per_key),
                .text_options = static_cast<uint8_t>((type.text().ignore_case ? kIgnoresCase : 0) |
                                                     (type.text().trim ? kTrims : 0)),
                .column_count = static_cast<uint8_t>(type.columns().size()),
                .seed = shape.seed,
                .line_count = shape.line_count,
                .only_column = type.columns().size() == 1 ? type.column(0) : ColumnType{},
                .capacity = header.parameters.capacity,
                .fpr = header.parameters.fpr,
                .body_checksum = body_checksum,
                .header_checksum = 0};
  fields.header_checksum = checksum_of(fields);
  return std::bit_cast<std::array<std::byte, kHeaderBytes>>(fields);
}

// Gives the whole file to `put`, piece by piece.
template <class Put>
void emit(const Header& header, Pieces body, const Put& put) {
  const std::vector list = column_list(header.key_type);
  Checksum checksum;
  checksum.add(list);
  for (const std::span piece : body) checksum.add(piece);
  put(encode(header, checksum.value()));
  put(list);
  for (const std::span piece : body) put(piece);
}

Fields upgraded_from_version1(Fields fields, const Reader& reader) {
  const auto old = std::bit_cast<FieldsOfVersion1>(fields);
  const auto kind = static_cast<KeyKind>(old.key_kind);
  if (old.key_kind > static_cast<uint16_t>(KeyKind::kLargeFloats)) {
    reader.fail(message("is invalid: there is no key kind ", old.key_kind));
  }
  if (old.line_count > UINT32_MAX) {
    reader.fail(
        message("is invalid: it claims ", old.line_count, " lines, over the limit of 2^32 - 1"));
  }
  fields.content = Content::kFilter;
  fields.lines_per_key = std::min<uint16_t>(old.lines_per_key, UINT8_MAX);
  fields.text_options = 0;
  fields.column_count = kind == KeyKind::kNone ? 0 : 1;
  fields.only_column = ColumnType::of(kind);
  // A version 1 filter of integers may hold floats too, without saying so.
  if (kind == KeyKind::kIntegers) fields.only_column.traits |= trait::kFloats;
  return fields;
}

bool is_valid(ColumnType type) {
  using namespace trait;
  const Traits allowed =
      type.family == Family::kNumbers ? kIntegers | kLargeFloats | kFloats | kFractions
      : type.family == Family::kBytes ? kTypedText | kNonText | kPadded | kEndsInZero
                                      : 0;
  return type.family <= Family::kHex && (type.traits & ~allowed) == 0 &&
         (type.traits & opposites_of(type.traits)) == 0 &&
         (type.hex_bytes == 0 || type.family == Family::kHex);
}

// `list` is the column types that follow the header.
KeyType key_type_of(const Fields& fields, std::span<const ColumnType> list, const Reader& reader) {
  const bool is_compound = fields.column_count > 1;
  const std::span columns = is_compound ? list.first(fields.column_count)
                                        : std::span(&fields.only_column, fields.column_count);
  const auto is_zeros = [](ColumnType type) { return type == ColumnType{}; };
  if (fields.text_options > (kIgnoresCase | kTrims) || !std::ranges::all_of(columns, is_valid) ||
      is_zeros(fields.only_column) == (fields.column_count == 1) ||
      (is_compound && !std::ranges::all_of(list.subspan(fields.column_count), is_zeros))) {
    reader.fail(is_compound ? "is damaged or invalid: there is no such key type"
                            : "is invalid: there is no such key type");
  }
  return {columns,
          {(fields.text_options & kIgnoresCase) != 0, (fields.text_options & kTrims) != 0}};
}

Reader::Source source_of(std::span<const std::byte> bytes) {
  return [bytes](std::span<std::byte> buffer) mutable {
    const size_t count = std::min(buffer.size(), bytes.size());
    std::ranges::copy(bytes.first(count), buffer.begin());
    bytes = bytes.subspan(count);
    return count;
  };
}

}  // namespace

std::string_view to_string(Content content) {
  constexpr std::array kNames{"filter", "growing filter", "set"};
  return kNames.at(static_cast<size_t>(content) - 1);
}

uint64_t body_offset(const KeyType& key_type) {
  return kHeaderBytes + listed_columns(key_type.columns().size()) * sizeof(ColumnType);
}

bool has_signature(std::span<const std::byte> start) {
  return start.size() >= kSignature.size() &&
         std::memcmp(start.data(), kSignature.data(), kSignature.size()) == 0;
}

void save(const Header& header, Pieces body, const std::filesystem::path& path) {
  AtomicFile output(path);
  emit(header, body, [&](std::span<const std::byte> piece) { output.file().write(piece); });
  output.commit();
}

void write(const Header& header, Pieces body, std::span<std::byte> bytes) {
  uint64_t size = body_offset(header.key_type);
  for (const std::span piece : body) size += piece.size();
  if (bytes.size() != size) {
    throw ArgumentError(
        message("the ", to_string(header.content), " takes ", size, " bytes, not ", bytes.size()));
  }
  auto next = bytes.begin();
  emit(header, body,
       [&](std::span<const std::byte> piece) { next = std::ranges::copy(piece, next).out; });
}

Writer::Writer(const File& file, const KeyType& key_type)
    : file_(file), column_list_(column_list(key_type)), checksum_(std::make_unique<Checksum>()) {
  file_.write(std::array<std::byte, kHeaderBytes>{});
  append(column_list_);
}

Writer::~Writer() = default;

void Writer::append(std::span<const std::byte> bytes) {
  checksum_->add(bytes);
  file_.write(bytes);
}

void Writer::finish(const Header& header) {
  if (column_list(header.key_type) != column_list_) {
    throw ArgumentError("the type of a compound key changed while its file was written");
  }
  if (lseek(file_.descriptor(), 0, SEEK_SET) != 0) throw FileError("write", file_.name(), errno);
  file_.write(encode(header, checksum_->value()));
}

// Without O_NONBLOCK, a pipe would wait for its writer before it could be refused.
Reader::Reader(const std::filesystem::path& path)
    : Reader(File::open(path, O_RDONLY | O_NONBLOCK)) {}

Reader::Reader(File file) : file_(std::move(file)), name_(file_->name()), size_(file_->size()) {
  read_header();
}

Reader::Reader(std::span<const std::byte> bytes, std::string name)
    : Reader(source_of(bytes), bytes.size(), std::move(name)) {}

Reader::Reader(Source source, uint64_t size, std::string name)
    : source_(std::move(source)), name_(std::move(name)), size_(size) {
  read_header();
}

Reader::Reader(Reader&& other) noexcept = default;
Reader::~Reader() = default;

void Reader::read_header() {
  auto fields = std::bit_cast<Fields>(std::array<std::byte, kHeaderBytes>{});
  const size_t got = take(std::as_writable_bytes(std::span(&fields, 1)));
  if (got == 0) fail("is empty, so it is not a Bloomline filter or set");
  if (std::memcmp(fields.signature.data(), kSignature.data(), std::min(got, kSignature.size())) !=
      0) {
    fail("is not a Bloomline filter or set: it does not start with the signature");
  }
  if (got < sizeof fields) fail("is truncated: it ends within the header");
  if (fields.header_checksum != checksum_of(fields)) {
    fail("is damaged: the header does not match its checksum");
  }
  if (fields.version > kVersion) {
    fail(message("has format version ", fields.version, ", but this release reads up to version ",
                 kVersion, "; upgrade Bloomline"));
  }
  if (fields.version == 0) fail("is invalid: there is no format version 0");
  if (fields.version == 1) fields = upgraded_from_version1(fields, *this);
  if (fields.content < Content::kFilter || fields.content > Content::kSet) {
    fail(message("is invalid: there is no content ", static_cast<int>(fields.content)));
  }

  checksum_ = std::make_unique<Checksum>();
  expected_checksum_ = fields.body_checksum;
  std::vector<ColumnType> list(listed_columns(fields.column_count));
  const std::span list_bytes = std::as_writable_bytes(std::span(list));
  body_offset_ += list_bytes.size();
  if (size_ < body_offset_) fail("is truncated: it ends within the key type");
  read(list_bytes);
  header_ = {fields.content,
             key_type_of(fields, list, *this),
             {{fields.seed, fields.line_count, fields.lines_per_key}, fields.capacity, fields.fpr}};
}

size_t Reader::take(std::span<std::byte> bytes) {
  const size_t got = file_ ? file_->read(bytes) : source_(bytes);
  position_ += got;
  return got;
}

void Reader::expect(Content content) const {
  if (header_.content == content) return;
  constexpr std::array kClasses{"Filter", "GrowingFilter", "Set"};
  fail(message("holds a ", to_string(header_.content), ", not a ",
               content == Content::kFilter ? "fixed filter" : to_string(content),
               "; in C++ and Python, open it as a ",
               kClasses.at(static_cast<size_t>(header_.content) - 1)));
}

void Reader::expect_body_bytes(uint64_t bytes) const {
  if (body_bytes() != bytes) fail_for_size(size_, body_offset_ + bytes);
}

void Reader::read(std::span<std::byte> bytes) {
  // Read in pieces that are small enough to be still in the cache when the checksum reads them.
  constexpr size_t kPieceBytes = size_t{256} << 10;
  const uint64_t end = position_ + bytes.size();
  while (!bytes.empty()) {
    const std::span piece = bytes.first(std::min(kPieceBytes, bytes.size()));
    if (take(piece) < piece.size()) fail_for_size(position_, std::max(end, size_));
    checksum_->add(piece);
    bytes = bytes.subspan(piece.size());
  }
}

void Reader::finish() {
  if (position_ != size_) fail_for_size(size_, position_);
  verify(checksum_->value());
}

std::shared_ptr<const Memory> Reader::map() {
  if (!file_) throw ArgumentError("only a file can be mapped");
  auto mapped = std::make_shared<const Memory>(Memory::map_file(file_->descriptor(), size_));
  verify(XXH3_64bits(mapped->as<const char>().data() + kHeaderBytes, size_ - kHeaderBytes));
  return mapped;
}

void Reader::fail(std::string_view problem) const {
  throw FormatError(message(name_, " ", problem));
}

void Reader::fail_for_size(uint64_t size, uint64_t expected) const {
  fail(message(size < expected ? "is truncated" : "is too long", ": it has ", size,
               " bytes, but its header calls for ", expected));
}

void Reader::verify(uint64_t checksum) const {
  if (checksum == expected_checksum_) return;
  fail(message("is damaged: the ", header_.content == Content::kSet ? "keys" : "lines",
               " do not match their checksum"));
}

}  // namespace bloomline::format
