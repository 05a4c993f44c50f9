// The part of `bloomline bench` that needs a GPU.
#include "measure/backends.h"

#include <gmock/gmock.h>

namespace bloomline::measure {
namespace {

using testing::Contains;
using testing::Field;

TEST(Backends, TheGpuIsTimedWithKeysOnEitherSide) {
  std::vector<Row> rows;
  compare_backends({.keys = 300, .queries = 1000, .fpr = 0.01}, [&](std::span<const Row> more) {
    rows.insert(rows.end(), more.begin(), more.end());
  });
  for (const char* name : {"GPU, keys on the host", "GPU, keys on the device"}) {
    EXPECT_THAT(rows, Contains(Field(&Row::contender, name)).Times(3));
  }
}

TEST(Backends, TheGpuWinsFromTheBatchAfterItsLastLoss) {
  std::vector<Row> rows;
  const auto add = [&](size_t batch, double host, double device) {
    for (const auto& [name, seconds] : {std::pair{"CPU, avx2", 1.0},
                                        {"GPU, keys on the host", host},
                                        {"GPU, keys on the device", device}}) {
      rows.push_back({"sweep", name, Role::kOurs, 1, batch, {seconds}, {{"batch", batch}}});
    }
  };
  add(10, 0.5, 0.5);
  add(100, 0.5, 2);
  add(1000, 0.5, 0.5);
  add(10'000, 2, 0.5);
  EXPECT_THAT(advise(rows), testing::ElementsAre(testing::HasSubstr("host: not faster"),
                                                 testing::HasSubstr("from 1000 queries")));
}

}  // namespace
}  // namespace bloomline::measure
