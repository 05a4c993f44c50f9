// Every type of key is taken from host memory, and what the device cannot hash is refused.
#include <bloomline/growing_filter.h>

#include <chrono>
#include <cmath>
#include <string>
#include <vector>

#include "tests/cuda/support.h"

namespace bloomline::test {
namespace {

class KeyTypes : public OnTheDevice {
 protected:
  // More than a chunk of each.
  KeyTypes() {
    for (int64_t i = 0; i < kCount; ++i) {
      counts.push_back(i * 86'400);
      texts.push_back(" Straße " + std::to_string(i));
      folded_texts.push_back("STRASSE " + std::to_string(i));
      digits.push_back(std::string(29, 'A') + std::to_string(100 + i));
      lower_digits.push_back(std::string(29, 'a') + std::to_string(100 + i));
    }
    columns = {Keys(counts).with_validity(validity), Keys(texts)};
  }

  // The filter holds `keys`, and should find them as `queries`.
  struct Case {
    KeyOptions options;
    Keys keys;
    Keys queries = keys;
  };

  [[nodiscard]] std::vector<Case> cases() const {
    return {{{.ignore_case = true, .trim = true}, texts, folded_texts},
            {{.key_type = {Family::kUuids}}, digits, lower_digits},
            {{.key_type = {Family::kHex}}, digits, lower_digits},
            {{}, Keys::times(Family::kZonedTimestamps, counts, std::chrono::seconds(1))},
            {{}, Keys::times(Family::kDurations, counts, std::chrono::hours(1))},
            {{}, Keys::compound(columns)}};
  }

  static auto host_only() { return throws<KeyKindError>("only the CPU can hash", "host memory"); }

  static constexpr int64_t kCount = 150;
  const Sizing sizing{.capacity = kCount, .fpr = 1e-6, .seed = 5};
  const std::vector<uint8_t> validity = random_validity(kCount);
  std::vector<int64_t> counts;
  std::vector<std::string> texts, folded_texts, digits, lower_digits;
  std::vector<Keys> columns;
};

TEST_F(KeyTypes, HostKeysGiveTheCpusBitsAndTheTypeIsKept) {
  const ScratchFolder folder;
  for (const auto& [options, keys, queries] : cases()) {
    Filter cpu(sizing, options);
    cpu.add(keys);
    SCOPED_TRACE(to_string(cpu.key_type()));
    DeviceFilter gpu(sizing, options);
    gpu.tune({.host_chunk_keys = 64});
    gpu.add(keys);
    EXPECT_EQ(gpu.count(queries), kCount);
    expect_same_filter(gpu, cpu);

    gpu.save(folder / "filter");
    DeviceFilter united = DeviceFilter::like(gpu);
    united.unite(DeviceFilter::load(folder / "filter"));
    expect_same_filter(united, cpu);
    expect_same_answers(united, cpu, queries);

    gpu.clear();
    expect_same_filter(gpu, Filter(sizing, options));
  }
}

TEST_F(KeyTypes, DeviceKeysAndViewsAreRefusedWhereTheyWouldMiss) {
  const auto numbers = on_device(counts);
  const Packed<int32_t> packed(digits);
  const auto offsets = on_device(packed.offsets);
  const auto bytes = on_device(packed.bytes);
  const auto hashes = on_device(random_keys(3));
  for (const auto& [options, keys, queries] : cases()) {
    DeviceFilter gpu(sizing, options);
    gpu.add(keys);
    const Filter before = gpu.to_filter();
    for (const DeviceKeys& strings : {DeviceKeys::packed(offsets, bytes),
                                      DeviceKeys::hashed(hashes, sizing.seed, KeyKind::kBytes)}) {
      EXPECT_THAT([&] { gpu.add(strings); }, host_only());
      EXPECT_THAT([&] { flags_of(gpu, strings); }, host_only());
    }
    EXPECT_THAT([&] { return gpu.view(); }, host_only());
    EXPECT_THROW(gpu.add(numbers), KeyKindError);
    EXPECT_THROW(flags_of(gpu, numbers), KeyKindError);
    expect_same_filter(gpu, before);
  }
}

TEST_F(KeyTypes, TextOptionsDoNotKeepNumbersOffTheDevice) {
  DeviceFilter gpu(sizing, {.ignore_case = true});
  EXPECT_THAT([&] { return gpu.view(); }, host_only());  // It might yet be asked for text.
  gpu.add(on_device(counts));
  EXPECT_NO_THROW(static_cast<void>(gpu.view()));
  expect_same_filter(gpu, [&] {
    Filter cpu(sizing, {.ignore_case = true});
    cpu.add(counts);
    return cpu;
  }());
}

TEST_F(KeyTypes, RefusedKeysAndMergesChangeNothing) {
  DeviceFilter gpu(sizing, {.key_type = {Family::kUuids}});
  gpu.add(digits);
  const Filter before = gpu.to_filter();
  lower_digits.emplace_back("no UUID");
  EXPECT_THAT([&] { gpu.add(lower_digits); }, throws<ArgumentError>("no UUID"));
  EXPECT_THAT([&] { gpu.add(Keys::compound(columns)); }, throws<KeyKindError>("2 columns"));
  EXPECT_THAT([&] { gpu.unite(DeviceFilter(sizing, {.trim = true})); },
              throws<KeyKindError>("trim"));
  expect_same_filter(gpu, before);
}

TEST_F(KeyTypes, HostNanAloneSuitsText) {
  const std::vector<double> nans(kCount, std::nan(""));
  DeviceFilter gpu(sizing);
  gpu.add(Keys(nans).with_validity(validity));
  gpu.add(texts);
  gpu.add(nans);
  EXPECT_EQ(gpu.count(nans), 0);
  EXPECT_NO_THROW(gpu.synchronize());
  EXPECT_EQ(gpu.key_kind(), KeyKind::kBytes);
}

TEST_F(KeyTypes, AGrowingFiltersFileIsRefused) {
  const ScratchFolder folder;
  GrowingFilter().save(folder / "growing");
  EXPECT_THAT([&] { DeviceFilter::load(folder / "growing"); },
              throws<FormatError>("holds a growing filter, not a fixed filter"));
}

}  // namespace
}  // namespace bloomline::test
