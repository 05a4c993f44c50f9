// Arrow arrays and streams as keys, from C++. The Python tests cover each type from real producers.
#include <cerrno>

#include "tests/support/fixtures.h"

namespace bloomline::test {
namespace {

// A schema and an array over the caller's buffers.
struct Arrow {
  Arrow(const char* format, int64_t length, std::vector<const void*> given_buffers,
        const std::vector<Arrow*>& children = {})
      : buffers(std::move(given_buffers)) {
    for (Arrow* child : children) {
      schemas.push_back(&child->schema);
      arrays.push_back(&child->array);
    }
    schema.format = format;
    schema.name = "key";
    schema.children = schemas.data();
    array.length = length;
    array.null_count = -1;
    array.buffers = buffers.data();
    array.children = arrays.data();
    schema.n_children = array.n_children = std::ssize(children);
  }

  [[nodiscard]] ArrowKeys keys() const { return {schema, array}; }

  std::vector<const void*> buffers;
  std::vector<ArrowSchema*> schemas;
  std::vector<ArrowArray*> arrays;
  ArrowSchema schema{};
  ArrowArray array{};
};

// Gives one array `repeats` times, and then ends with `last_code`.
struct Stream : ArrowArrayStream {
  Stream(const Arrow& chunk, int count, int code)
      : ArrowArrayStream{}, arrow(chunk), repeats(count), last_code(code) {
    get_schema = [](ArrowArrayStream* self, ArrowSchema* out) {
      *out = static_cast<Stream*>(self)->arrow.schema;
      return 0;
    };
    get_next = [](ArrowArrayStream* self, ArrowArray* out) {
      auto& stream = *static_cast<Stream*>(self);
      if (stream.repeats-- == 0) return stream.last_code;
      *out = stream.arrow.array;
      out->private_data = &stream.released;
      out->release = [](ArrowArray* array) { ++*static_cast<int*>(array->private_data); };
      return 0;
    };
    get_last_error = [](ArrowArrayStream* /*self*/) { return "the disk is gone"; };
  }

  const Arrow& arrow;
  int repeats;
  int last_code;
  int released = 0;
};

TEST(ArrowImport, ASliceOfAStructIsACompoundKeyAndItsNullRowsAreNulls) {
  const std::array<int64_t, 4> ids{9, 1, 2, 3};
  const std::array<int32_t, 4> days{9, 10, 20, 30};
  const uint8_t validity = 0b1011;
  Arrow id("l", 4, {nullptr, ids.data()});
  Arrow day("tdD", 4, {nullptr, days.data()});
  Arrow rows("+s", 3, {&validity}, {&id, &day});
  rows.array.offset = 1;

  const Filter filter = Filter::from_keys(rows.keys(), 1e-9);
  EXPECT_EQ(filter.indices(Keys::compound(std::array<Keys, 2>{ids, Keys::dates(days)})),
            (std::vector<uint64_t>{1, 3}));
}

TEST(ArrowImport, DecimalsOfEveryWidthAreOneKey) {
  const std::array<int32_t, 2> narrow{-150, 700};
  const std::array<int64_t, 8> wide{-15'000, -1, -1, -1, 70'000, 0, 0, 0};
  const Filter filter =
      Filter::from_keys(Arrow("d:9,2,32", 2, {nullptr, narrow.data()}).keys(), 1e-9);
  EXPECT_EQ(filter.count(Arrow("d:76,4,256", 2, {nullptr, wide.data()}).keys()), 2);
  EXPECT_EQ(filter.count(Arrow("d:38,3", 1, {nullptr, wide.data()}).keys()), 0);
  EXPECT_TRUE(filter.contains(7));
}

TEST(ArrowImport, TypesThatAreNoKeysAndIndicesOutOfRangeAreRefused) {
  EXPECT_THAT([] { return Arrow("+l", 0, {}).keys(); }, throws<KeyKindError>("'key'", "flatten"));
  const std::array<int8_t, 2> indices{0, -1};
  Arrow values("c", 2, {nullptr, indices.data()});
  Arrow coded("c", 2, {nullptr, indices.data()});
  coded.schema.dictionary = &values.schema;
  coded.array.dictionary = &values.array;
  EXPECT_THAT([&] { return coded.keys(); }, throws<ArgumentError>("row 1", "index -1"));
}

TEST(ArrowImport, AStreamIsAddedAndAskedAndEachArrayIsReleased) {
  const std::array<int64_t, 2> ids{5, 6};
  const Arrow chunk("l", 2, {nullptr, ids.data()});
  Filter filter({.capacity = 10, .fpr = 1e-9});
  filter.add(6);
  Stream queries(chunk, 2, 0);
  EXPECT_THAT(contains_stream(filter, queries), testing::ElementsAre(0, 1, 0, 1));
  EXPECT_EQ(queries.released, 2);

  Stream failing(chunk, 1, EIO);
  EXPECT_THAT([&] { add_stream(filter, failing); }, throws<Error>("the disk is gone"));
  EXPECT_TRUE(filter.contains(5));
}

}  // namespace
}  // namespace bloomline::test
