#include "records/binary.h"

#include <bloomline/errors.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "bloomline/records/text.h"

namespace bloomline::records {
namespace {

using namespace std::string_view_literals;

struct Signature {
  std::string_view bytes;
  std::string_view what;
  std::string_view remedy;  // The file's name replaces {}.
  size_t offset = 0;
};

constexpr std::string_view kExport = "export it as CSV first";

// No text starts like any of these.
constexpr std::array kSignatures{
    Signature{"PAR1\x15", "a Parquet file", R"(pipe it in from `duckdb -csv -c "FROM '{}'"`)"},
    Signature{"PK\3\4", "a zip archive",
              "pipe it in from `unzip -p {}`, or if it is a workbook, export it as CSV"},
    Signature{"ustar\0"sv, "a tar archive", "pipe it in from `tar -xOf {}`", 257},
    Signature{"ustar  \0"sv, "a tar archive", "pipe it in from `tar -xOf {}`", 257},
    Signature{"7z\xbc\xaf\x27\x1c", "a 7-Zip archive", "pipe it in from `7z x -so {}`"},
    Signature{"\x04\x22\x4d\x18", "compressed by LZ4", "pipe it in from `lz4 -dc {}`"},
    Signature{"SQLite format 3\0"sv, "an SQLite database",
              "pipe it in from `sqlite3 -csv -header {} QUERY`"},
    Signature{"\x93NUMPY", "a NumPy file",
              "write it with `numpy.savetxt`, or with `tofile` for --raw"},
    Signature{"ARROW1\0\0"sv, "an Arrow file", kExport},
    Signature{"Obj\1", "an Avro file", kExport},
    Signature{"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "a Microsoft Office file", kExport},
    Signature{"%PDF-1.", "a PDF document", "pipe it in from `pdftotext {} -`"},
    Signature{"\211BLOOM\r\n", "a file that Bloomline saved", "give the keys themselves"},
};

// A control character that text does not have. Nulls, white space, backspace and the escape of
// colour codes do not count.
bool is_odd_control(unsigned char byte) {
  return (byte > 0 && byte < 7) || (byte > 13 && byte < 27);
}

bool matches(Stream& stream, const Signature& signature) {
  if (signature.offset == 0) return stream.starts_with(signature.bytes);
  const std::string_view start = stream.ahead();
  return start.substr(std::min(signature.offset, start.size())).starts_with(signature.bytes);
}

}  // namespace

void refuse_known_binary(Stream& stream, const std::string& name) {
  for (const Signature& signature : kSignatures) {
    if (!matches(stream, signature)) continue;
    throw Error(fmt::format("{} is {}, which cannot be read as it is; {}", name, signature.what,
                            fmt::format(fmt::runtime(signature.remedy), name)));
  }
}

void refuse_other_binary(Stream& stream, const std::string& name,
                         const std::string& encoding_option) {
  if (stream.ahead().empty()) stream.fetch();
  const std::string_view start = stream.ahead();
  if (start.find('\0') == std::string_view::npos) return;
  const size_t last_line_end = start.find_last_of("\r\n");
  const auto nulls = static_cast<size_t>(std::ranges::count(start, '\0'));
  if (nulls < start.size() / 3 && last_line_end != std::string_view::npos &&
      std::ranges::none_of(start, is_odd_control) && is_utf8(start.substr(0, last_line_end))) {
    return;
  }
  throw Error(name + " has null bytes and is not text; " + encoding_option +
              " UTF-16LE reads UTF-16 without a byte "
              "order mark, --raw reads 64-bit keys, and --format lines reads any bytes as lines");
}

}  // namespace bloomline::records
