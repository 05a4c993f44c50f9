// The parts of the exact jobs that a run of the program cannot show.
#include <fcntl.h>
#include <sys/mman.h>

#include <functional>
#include <random>
#include <string>
#include <vector>

#include "cli/exact/forecast.h"
#include "cli/exact/repeats.h"
#include "tests/support/fixtures.h"

namespace bloomline::cli {
namespace {

// Changes a file just when the first pass has read it.
struct Meddler : Observer {
  void advanced(std::string_view /*label*/, uint64_t done, std::optional<uint64_t> total) override {
    has_read_ = has_read_ || done == total;
  }
  void stage_ended() override {
    if (has_read_ && ++stages_ == 2) change();  // The first stage only pins the file.
  }

  std::function<void()> change;

 private:
  bool has_read_ = false;
  int stages_ = 0;
};

class ChangedInput : public testing::Test {
 protected:
  ChangedInput() { test::write_file(path_, "a\nb\nc\n"); }

  void expect_refusal(const std::function<void()>& change) {
    Meddler meddler;
    meddler.change = change;
    Budget budget({.temporary_folder = folder_.path()}, {});
    Input input({path_}, {}, budget.limits(), meddler);
    Output output(folder_ / "output");
    EXPECT_THAT([&] { print_repeated_keys(input, budget, output, false); },
                test::throws<Error>("input changed while it was being read"));
  }

  test::ScratchFolder folder_;
  const std::filesystem::path path_ = folder_ / "input";
};

TEST_F(ChangedInput, IsRefusedIfItGrew) {
  expect_refusal([&] { std::ofstream(path_, std::ios::app) << "a\n"; });
}

TEST_F(ChangedInput, IsRefusedIfItShrank) {
  expect_refusal([&] { std::filesystem::resize_file(path_, 2); });
}

TEST_F(ChangedInput, IsRefusedIfAnotherFileTookItsName) {
  test::write_file(folder_ / "other", "a\na\nc\n");
  expect_refusal([&] { std::filesystem::rename(folder_ / "other", path_); });
}

TEST_F(ChangedInput, IsRefusedEvenIfItsTimesAndSizeStayTheSame) {
  const File file = File::open(path_, O_RDWR);
  auto* bytes = static_cast<volatile char*>(
      mmap(nullptr, 6, PROT_READ | PROT_WRITE, MAP_SHARED, file.descriptor(), 0));
  ASSERT_NE(bytes, MAP_FAILED);
  bytes[2] = 'b';  // Only the first write to a mapped page touches the times.
  expect_refusal([&] { bytes[2] = 'a'; });
  munmap(const_cast<char*>(bytes), 6);
}

// The forecast for ten million records, after the first of them have brought 40,000 keys.
bool favours_table(const std::function<size_t(size_t)>& key_of_record) {
  constexpr size_t kRecords = 10'000'000;
  std::vector<bool> seen(kRecords);
  Forecast forecast;
  for (size_t records = 1, keys = 0;; ++records) {
    const size_t key = key_of_record(records);
    keys += seen[key] ? 0 : 1;
    seen[key] = true;
    if (records % 5000 == 0 && forecast.update(records, keys, false) && keys > 40'000) {
      return forecast.favours_table(kRecords);
    }
  }
}

TEST(Forecast, FavoursOnePassOnlyWhereMostRecordsWillBeRepeats) {
  std::mt19937 random(1);
  EXPECT_TRUE(favours_table([&](size_t) { return random() % 1'000'000; }));
  EXPECT_TRUE(favours_table([](size_t record) { return record / 10; }));
  EXPECT_FALSE(favours_table([&](size_t) { return random() % 9'000'000; }));
  EXPECT_FALSE(favours_table([](size_t record) { return record; }));
  EXPECT_FALSE(favours_table([](size_t record) { return record % 2 == 0 ? 0 : record; }));
}

}  // namespace
}  // namespace bloomline::cli
