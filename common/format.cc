#include "bloomline/format.h"

#include <fcntl.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <string>
#include <string_view>

#include "bloomline/errors.h"
#include "bloomline/file.h"
#include "common/message.h"
#include "common/xxh3.h"

namespace bloomline::format {
namespace {

// As in PNG, the high bit and the line end show up a transfer that took the file for text.
constexpr std::array<char, 8> kMagic{'\x89', 'B', 'L', 'O', 'O', 'M', '\r', '\n'};

// Small enough to be still in the cache when the checksum reads it.
constexpr size_t kPieceBytes = size_t{256} << 10;

// Every version keeps `magic`, `version` and `header_checksum` where they are.
struct Header {
  std::array<char, 8> magic;
  uint32_t version;
  uint16_t key_kind;
  uint16_t lines_per_key;
  uint64_t seed;
  uint64_t line_count;
  uint64_t capacity;
  double fpr;
  uint64_t lines_checksum;
  uint64_t header_checksum;
};
static_assert(sizeof(Header) == kHeaderBytes);

uint64_t checksum(const Header& header) {
  return XXH3_64bits(&header, offsetof(Header, header_checksum));
}

uint64_t checksum(std::span<const Line> lines) {
  return XXH3_64bits(lines.data(), lines.size_bytes());
}

Header make_header(const Storage& storage) {
  const Parameters& parameters = storage.ledger().parameters();
  Header header{.magic = kMagic,
                .version = kVersion,
                .key_kind = static_cast<uint16_t>(storage.ledger().kind()),
                .lines_per_key = static_cast<uint16_t>(parameters.shape.lines_per_key),
                .seed = parameters.shape.seed,
                .line_count = parameters.shape.line_count,
                .capacity = parameters.capacity,
                .fpr = parameters.fpr,
                .lines_checksum = checksum(storage.lines()),
                .header_checksum = 0};
  header.header_checksum = checksum(header);
  return header;
}

// Checks a saved filter, piece by piece, and says what is wrong with it.
class Verifier {
 public:
  // `start` holds the first 64 bytes, or all if there are fewer.
  Verifier(std::string name, std::span<const std::byte> start, uint64_t size)
      : name_(std::move(name)) {
    if (start.empty()) fail("is empty, so it is not a Bloomline filter");
    std::memcpy(&header_, start.data(), std::min(start.size(), sizeof header_));
    if (std::memcmp(&header_, kMagic.data(), std::min(start.size(), kMagic.size())) != 0) {
      fail("is not a Bloomline filter: it does not start with the signature");
    }
    if (start.size() < sizeof header_) fail("is truncated: it ends within the header");
    if (header_.header_checksum != checksum(header_)) {
      fail("is damaged: the header does not match its checksum");
    }
    if (header_.version > kVersion) {
      fail("has format version ", header_.version, ", but this release reads up to version ",
           kVersion, "; upgrade Bloomline");
    }
    if (header_.version == 0) fail("is invalid: there is no format version 0");
    if (header_.key_kind > static_cast<uint16_t>(KeyKind::kLargeFloats)) {
      fail("is invalid: there is no key kind ", header_.key_kind);
    }
    if (header_.line_count > UINT32_MAX) {
      fail("is invalid: it claims ", header_.line_count, " lines, over the limit of 2^32 - 1");
    }
    try {
      validate(parameters());
    } catch (const ArgumentError& error) {
      fail("is invalid: ", error.what());
    }
    check_size(size);
  }

  [[nodiscard]] Ledger ledger() const {
    return {parameters(), static_cast<KeyKind>(header_.key_kind)};
  }

  void check_size(uint64_t size) const {
    const uint64_t expected = saved_size(parameters().shape);
    if (size != expected) {
      fail(size < expected ? "is truncated" : "is too long", ": it has ", size,
           " bytes, but its header calls for ", expected);
    }
  }

  void check_lines(uint64_t lines_checksum) const {
    if (lines_checksum != header_.lines_checksum) {
      fail("is damaged: the lines do not match their checksum");
    }
  }

 private:
  [[nodiscard]] Parameters parameters() const {
    return {{header_.seed, static_cast<uint32_t>(header_.line_count), header_.lines_per_key},
            header_.capacity,
            header_.fpr};
  }

  template <class... Parts>
  [[noreturn]] void fail(const Parts&... parts) const {
    throw FormatError(message(name_, " ", parts...));
  }

  std::string name_;
  Header header_{};
};

// Without O_NONBLOCK, a pipe would wait for its writer before it could be refused.
File open_saved(const std::filesystem::path& path) {
  return File::open(path, O_RDONLY | O_NONBLOCK);
}

Verifier read_header(const File& file) {
  const uint64_t size = file.size();
  std::array<std::byte, kHeaderBytes> start{};
  return {file.name().string(), std::span(start).first(file.read(start)), size};
}

// `fill` puts the next bytes of the saved filter in the span that it gets, and returns how many.
template <class Fill>
Storage read_lines(const Verifier& verifier, const Fill& fill) {
  Storage storage(verifier.ledger(), Storage::ToOverwrite{});
  const std::span bytes = std::as_writable_bytes(storage.writable_lines());
  XXH3_state_t state;
  XXH3_64bits_reset(&state);
  for (size_t done = 0; done < bytes.size(); done += kPieceBytes) {
    const std::span piece = bytes.subspan(done, std::min(kPieceBytes, bytes.size() - done));
    const size_t got = fill(piece);
    if (got < piece.size()) verifier.check_size(kHeaderBytes + done + got);
    XXH3_64bits_update(&state, piece.data(), piece.size());
  }
  verifier.check_lines(XXH3_64bits_digest(&state));
  return storage;
}

}  // namespace

void save(const Storage& storage, const std::filesystem::path& path) {
  AtomicFile output(path);
  const Header header = make_header(storage);
  output.file().write(std::as_bytes(std::span(&header, 1)));
  output.file().write(std::as_bytes(storage.lines()));
  output.commit();
}

void write(const Storage& storage, std::span<std::byte> bytes) {
  const uint64_t size = saved_size(storage.ledger().shape());
  if (bytes.size() != size) {
    throw ArgumentError(message("the filter takes ", size, " bytes, not ", bytes.size()));
  }
  const Header header = make_header(storage);
  std::memcpy(bytes.data(), &header, sizeof header);
  std::ranges::copy(std::as_bytes(storage.lines()), bytes.begin() + sizeof header);
}

Storage load(const std::filesystem::path& path) {
  const File file = open_saved(path);
  return read_lines(read_header(file),
                    [&](std::span<std::byte> piece) { return file.read(piece); });
}

Storage map(const std::filesystem::path& path) {
  const File file = open_saved(path);
  const Verifier verifier = read_header(file);
  const Ledger ledger = verifier.ledger();
  Storage storage(ledger, Memory::map_file(file.descriptor(), saved_size(ledger.shape())));
  verifier.check_lines(checksum(storage.lines()));
  return storage;
}

Storage read(std::span<const std::byte> bytes) {
  const Verifier verifier("the data", bytes, bytes.size());
  const std::byte* next = bytes.data() + kHeaderBytes;
  return read_lines(verifier, [&](std::span<std::byte> piece) {
    std::memcpy(piece.data(), next, piece.size());
    next += piece.size();
    return piece.size();
  });
}

}  // namespace bloomline::format
