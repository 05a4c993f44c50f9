// Saved filters come back whole, or are refused with the cause.
#include <bloomline/file.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "tests/support/fixtures.h"
#include "tests/support/keys.h"

namespace bloomline::test {
namespace {

namespace fs = std::filesystem;

class Format : public testing::Test {
 protected:
  Format() {
    filter.add(keys);
    filter.save(path);
    saved = read_file(path);
  }

  // By every way in, with the name of the file and the cause.
  void expect_refused(const std::string& content, const std::string& cause) const {
    write_file(path, content);
    EXPECT_THAT([&] { Filter::load(path); }, throws<FormatError>(path.string(), cause));
    EXPECT_THAT([&] { Filter::map(path); }, throws<FormatError>(path.string(), cause));
    EXPECT_THAT([&] { Filter::from_bytes(std::as_bytes(std::span(content))); },
                throws<FormatError>(cause));
  }

  // The saved file with one field changed, and a header checksum to match.
  template <class T>
  [[nodiscard]] std::string with_field(size_t offset, T value) const {
    std::string content = saved;
    std::memcpy(&content[offset], &value, sizeof value);
    const uint64_t checksum = spec::hash(std::string_view(content).substr(0, 56), 0);
    std::memcpy(&content[56], &checksum, sizeof checksum);
    return content;
  }

  ScratchFolder folder;
  fs::path path = folder / "keys.bloom";
  std::vector<uint64_t> keys = random_keys(40);
  Filter filter{{.capacity = 40, .fpr = 1e-5, .seed = 99}};
  std::string saved;
};

TEST_F(Format, EveryWayInGivesTheSameFilter) {
  EXPECT_TRUE(std::ranges::equal(filter.to_bytes(), std::as_bytes(std::span(saved))));
  for (const Filter& back :
       {Filter::load(path), Filter::map(path), Filter::from_bytes(filter.to_bytes())}) {
    EXPECT_EQ(back, filter);
    EXPECT_EQ(back.parameters(), filter.parameters());
    EXPECT_EQ(back.key_kind(), KeyKind::kIntegers);
    EXPECT_EQ(back.count(keys), keys.size());
  }
  EXPECT_EQ(folder.file_count(), 1);
}

TEST_F(Format, AFilterOfManyPiecesComesBack) {
  const Filter large = Filter::from_keys(random_keys(3'000'000));
  large.save(path);
  EXPECT_EQ(Filter::load(path), large);
  EXPECT_EQ(Filter::map(path), large);
}

TEST_F(Format, AMappedFilterIsReadOnlyAndOutlivesItsFile) {
  Filter mapped = Filter::map(path);
  const auto refused = throws<ArgumentError>("read-only");
  EXPECT_THAT([&] { mapped.add(1); }, refused);
  EXPECT_THAT([&] { mapped.add(keys); }, refused);
  EXPECT_THAT([&] { mapped |= filter; }, refused);
  EXPECT_THAT([&] { mapped.clear(); }, refused);

  Filter({.capacity = 1}).save(path);
  EXPECT_EQ(mapped.count(keys), keys.size());
  Filter copy = mapped;
  EXPECT_NO_THROW(copy.add(keys));
}

TEST_F(Format, EveryChangedByteIsRefused) {
  for (size_t i = 0; i < saved.size(); ++i) {
    for (const int flip : {0x01, 0x80, 0xff}) {
      std::string content = saved;
      content[i] = static_cast<char>(content[i] ^ flip);
      expect_refused(content, i < 8    ? "signature"
                              : i < 64 ? "header does not match"
                                       : "lines do not match");
    }
  }
}

TEST_F(Format, EveryTruncationAndAnyExcessIsRefused) {
  expect_refused("", "is empty");
  for (size_t size = 1; size < saved.size(); ++size) {
    expect_refused(saved.substr(0, size), "truncated");
  }
  expect_refused(saved + '\n', "too long");
}

TEST_F(Format, ASoundHeaderWithImpossibleFieldsIsRefused) {
  expect_refused(with_field(8, uint32_t{3}), "upgrade");
  expect_refused(with_field(8, uint32_t{0}), "version 0");
  expect_refused(with_field(12, uint8_t{4}), "content 4");
  expect_refused(with_field(12, uint8_t{2}), "GrowingFilter");
  expect_refused(with_field(12, uint8_t{3}), "holds a set");
  expect_refused(with_field(13, uint8_t{5}), "lines_per_key");
  expect_refused(with_field(14, uint8_t{4}), "key type");
  expect_refused(with_field(15, uint8_t{0}), "key type");
  expect_refused(with_field(15, uint8_t{2}), "key type");
  expect_refused(with_field(24, uint32_t{0}), "line_count");
  expect_refused(with_field(28, uint8_t{9}), "key type");
  expect_refused(with_field(29, uint8_t{trait::kIntegers | trait::kLargeFloats}), "key type");
  expect_refused(with_field(30, uint16_t{20}), "key type");
  expect_refused(with_field(40, 1.0), "fpr");
  // Allocating these 256 GiB would be a MemoryError.
  expect_refused(with_field(24, UINT32_MAX), "truncated");

  saved = read_file(BLOOMLINE_SOURCE_DIR "/tests/data/format-v1/bytes-1.bloom");
  expect_refused(with_field(12, uint16_t{5}), "key kind 5");
  expect_refused(with_field(14, uint16_t{257}), "lines_per_key");
  expect_refused(with_field(24, uint64_t{1} << 58), "over the limit");
}

TEST_F(Format, DamageToTheTypeOfACompoundKeyIsRefused) {
  const std::array<Keys, 2> columns{keys, keys};
  Filter::from_keys(Keys::compound(columns)).save(path);
  saved = read_file(path);
  for (size_t i = 64; i < 128; ++i) {
    std::string content = saved;
    content[i] = static_cast<char>(content[i] ^ 1);
    expect_refused(content, "damaged");
    expect_refused(saved.substr(0, i), "truncated");
  }
}

TEST_F(Format, APathThatIsNoFileIsNamed) {
  EXPECT_THAT([&] { Filter::load(folder / "none"); }, throws<FileError>("none", "No such file"));
  EXPECT_THAT([&] { Filter::map(folder.path()); }, throws<FileError>("Is a directory"));
  EXPECT_THAT([&] { filter.save(folder / "none/f"); }, throws<FileError>("none/f", "No such file"));
  EXPECT_THAT([&] { filter.save(folder.path()); }, throws<FileError>("Is a directory"));
  EXPECT_THROW(filter.save(""), FileError);
  ASSERT_EQ(mkfifo((folder / "pipe").c_str(), 0600), 0);
  EXPECT_THAT([&] { Filter::load(folder / "pipe"); }, throws<FileError>("pipe"));
}

TEST_F(Format, SavingToAnOpenDescriptorWritesWhereItStands) {
  write_file(folder / "log", "before");
  const File log = File::open(folder / "log", O_WRONLY | O_APPEND);
  fs::create_symlink("/dev/fd/" + std::to_string(log.descriptor()), folder / "stdout");
  filter.save(folder / "stdout");
  EXPECT_EQ(read_file(folder / "log"), "before" + saved);
}

TEST_F(Format, SavingKeepsPermissionsLinksAndDevices) {
  fs::permissions(path, fs::perms(0660));
  fs::create_symlink("keys.bloom", folder / "link");
  const Filter other({.capacity = 7});
  other.save(folder / "link");
  EXPECT_TRUE(fs::is_symlink(folder / "link"));
  EXPECT_EQ(Filter::load(path), other);
  EXPECT_EQ(fs::status(path).permissions(), fs::perms(0660));

  if (!fs::is_character_file("/dev/full")) GTEST_SKIP() << "there is no /dev/full";
  EXPECT_THAT([&] { filter.save("/dev/full"); }, throws<FileError>("No space left"));
  EXPECT_TRUE(fs::is_character_file("/dev/full"));
}

}  // namespace
}  // namespace bloomline::test
