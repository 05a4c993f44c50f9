// What is refused, when, and that nothing misses meanwhile.
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "tests/cuda/support.h"

namespace bloomline::test {
namespace {

using testing::Each;
using testing::ElementsAre;

constexpr int64_t kId = (int64_t{1} << 60) + 1;
constexpr auto kRoundedId = static_cast<double>(kId);

// The bytes "abcd", cut at these offsets.
class CutBytes {
 public:
  explicit CutBytes(const std::vector<int32_t>& offsets) : offsets_(on_device(offsets)) {}

  [[nodiscard]] DeviceKeys keys() const { return DeviceKeys::packed(offsets_, bytes_); }

 private:
  DeviceArray<int32_t> offsets_;
  DeviceArray<char> bytes_ = on_device(std::string("abcd"));
};

class Errors : public OnTheDevice {
 protected:
  static DeviceFilter empty() { return DeviceFilter({.capacity = 100, .fpr = 1e-6}); }
  static DeviceFilter holding(const auto& keys) {
    DeviceFilter filter = empty();
    filter.add(on_device(keys));
    return filter;
  }
  static auto rounded_id_error() { return throws<KeyKindError>("rounded integers"); }
  static auto lacks_keys_error() { return throws<ArgumentError>("offsets", "lacks keys", "clear"); }

  const std::vector<int64_t> ids{kId, 7};
  const std::vector<double> rounded_ids{kRoundedId, 7};
  const std::vector<double> small_floats{0.5, 7};
};

TEST_F(Errors, BytesAgainstNumbersAreRefusedAtOnce) {
  DeviceFilter gpu(Filter::from_keys(std::vector<std::string>{"7"}));
  const Filter before = gpu.to_filter();
  const auto refused = throws<KeyKindError>("bytes", "numbers");
  EXPECT_THAT([&] { gpu.add(on_device(ids)); }, refused);
  EXPECT_THAT([&] { flags_of(gpu, on_device(small_floats)); }, refused);
  EXPECT_THAT([&] { gpu.add(ids); }, refused);
  EXPECT_THAT([&] { return gpu.count(ids); }, refused);
  expect_same_filter(gpu, before);
}

TEST_F(Errors, SmallFloatsAndIntegersMeet) {
  EXPECT_THAT(flags_of(holding(ids), on_device(small_floats)), ElementsAre(0, 1));
  const DeviceFilter gpu = holding(small_floats);
  EXPECT_THAT(flags_of(gpu, on_device(ids)), ElementsAre(0, 1));
  EXPECT_EQ(gpu.key_kind(), KeyKind::kFloats);
}

TEST_F(Errors, ALargeFloatAskedOfIntegersIsPresentUntilTheErrorIsThrownOnce) {
  const DeviceFilter gpu = holding(ids);
  EXPECT_THAT(flags_of(gpu, on_device(rounded_ids)), Each(1));
  EXPECT_THAT([&] { gpu.check(); }, rounded_id_error());
  EXPECT_NO_THROW(gpu.synchronize());
}

TEST_F(Errors, CallsThatWaitThrowForTheirOwnKeys) {
  const DeviceFilter gpu = holding(ids);
  EXPECT_THAT([&] { return gpu.count(on_device(rounded_ids)); }, rounded_id_error());
  EXPECT_THAT([&] { return gpu.indices(on_device(rounded_ids)); }, rounded_id_error());
  EXPECT_THAT([&] { return gpu.select(on_device(rounded_ids)); }, rounded_id_error());
  EXPECT_THAT([&] { return gpu.count(rounded_ids); }, rounded_id_error());
  EXPECT_THROW(static_cast<void>(gpu.count(on_device(std::vector{0x1p25F}))), KeyKindError);
}

TEST_F(Errors, ALargeFloatThatIsNullDoesNotCount) {
  const auto only_second = on_device(std::vector<uint8_t>{0b10});
  const auto floats = on_device(rounded_ids);
  DeviceFilter gpu = holding(ids);
  gpu.add(DeviceKeys(floats).with_validity(only_second));
  EXPECT_EQ(gpu.count(DeviceKeys(floats).with_validity(only_second)), 1);
}

TEST_F(Errors, NullsAloneGiveTheFilterNoKind) {
  const auto integers = on_device(ids);
  for (const uint8_t validity : {0b00, 0b10}) {
    const std::vector bits{validity};
    Filter cpu = Filter::like(empty().parameters());
    cpu.add(Keys(ids).with_validity(bits));
    const auto device_bits = on_device(bits);
    DeviceFilter gpu = empty();
    gpu.add(DeviceKeys(integers).with_validity(device_bits));
    DeviceFilter united = empty();
    united.unite(gpu);
    EXPECT_EQ(gpu.key_kind(), validity == 0 ? KeyKind::kNone : KeyKind::kIntegers);
    expect_same_filter(gpu, cpu);
    expect_same_filter(united, cpu);
  }
}

TEST_F(Errors, AnUnseenBatchWithNullsGuardsItsKind) {
  const auto only_first = on_device(std::vector<uint8_t>{0b01});
  DeviceFilter gpu = empty();
  gpu.add(DeviceKeys(on_device(ids)).with_validity(only_first));
  EXPECT_THROW(gpu.unite(DeviceFilter(holding(rounded_ids).to_filter())), KeyKindError);
  EXPECT_THAT(flags_of(gpu, on_device(std::vector{kRoundedId})), Each(1));
  EXPECT_THAT([&] { gpu.check(); }, rounded_id_error());
}

TEST_F(Errors, IntegersAskedOfAnUnseenLargeFloatArePresentUntilTheError) {
  for (const cuda::Tuning& tuning : kTunings) {
    DeviceFilter gpu = empty();
    gpu.tune(tuning);
    gpu.add(on_device(rounded_ids));
    EXPECT_THAT(flags_of(gpu, on_device(ids)), Each(1));
    EXPECT_THAT([&] { gpu.check(); }, rounded_id_error());
    EXPECT_EQ(gpu.key_kind(), KeyKind::kLargeFloats);
    EXPECT_THAT([&] { flags_of(gpu, on_device(ids)); }, rounded_id_error());
  }
}

TEST_F(Errors, AddingBothIntegersAndLargeFloatsSpoilsTheFilter) {
  DeviceFilter integers_first = holding(ids);
  integers_first.add(on_device(rounded_ids));
  EXPECT_THAT([&] { return integers_first.to_filter(); }, rounded_id_error());

  DeviceFilter floats_first = holding(rounded_ids);
  floats_first.add(on_device(ids));
  EXPECT_THAT([&] { floats_first.check(); }, rounded_id_error());
  EXPECT_THAT([&] { return floats_first.to_filter(); }, throws<KeyKindError>("holds both"));

  EXPECT_THAT([&] { holding(rounded_ids).add(ids); }, rounded_id_error());
  EXPECT_THAT([&] { holding(ids).add(rounded_ids); }, rounded_id_error());
}

TEST_F(Errors, AUnionCarriesAnUnseenLargeFloat) {
  DeviceFilter gpu = empty();
  gpu.unite(holding(rounded_ids));
  EXPECT_EQ(gpu.key_kind(), KeyKind::kLargeFloats);

  gpu = holding(ids);
  gpu.unite(holding(rounded_ids));
  EXPECT_THAT([&] { gpu.check(); }, rounded_id_error());
}

TEST_F(Errors, ClearForgetsAnUnseenLargeFloat) {
  DeviceFilter gpu = holding(rounded_ids);
  gpu.clear();
  gpu.add(on_device(small_floats));
  EXPECT_EQ(gpu.key_kind(), KeyKind::kFloats);
}

TEST_F(Errors, OverfillIsThrownOnceByTheNextWaitAndKeepsEveryKey) {
  const auto keys = random_keys(1000);
  Filter cpu = Filter::like(empty().parameters());
  std::string cpu_message;
  try {
    cpu.add(keys);
  } catch (const OverfillError& error) {
    cpu_message = error.what();
  }
  const auto overfilled = testing::ThrowsMessage<OverfillError>(cpu_message);

  DeviceFilter gpu = holding(keys);
  EXPECT_THAT([&] { gpu.check(); }, overfilled);
  expect_same_filter(gpu, cpu);

  DeviceFilter united = empty();
  united.unite(gpu);
  EXPECT_THAT([&] { united.synchronize(); }, overfilled);

  DeviceFilter from_host = empty();
  EXPECT_THAT([&] { from_host.add(keys); }, overfilled);
  expect_same_filter(from_host, cpu);
}

TEST_F(Errors, CallsThatDoNotWaitThrowAFoundOverfillAndStillDoTheirWork) {
  const auto more = on_device(random_keys(50, 2));
  DeviceFilter added = holding(random_keys(300));
  finish_device();
  EXPECT_THROW(added.add(more), OverfillError);
  EXPECT_EQ(added.count(more), more.size());

  const auto keys = random_keys(300);
  const DeviceFilter asked = holding(keys);
  auto answers = room_for(keys.size());
  finish_device();
  EXPECT_THROW(asked.contains(on_device(keys), answers), OverfillError);
  EXPECT_THAT(answers.to_host(), Each(1));
  EXPECT_NO_THROW(asked.check());
}

TEST_F(Errors, AnAllowedOverfillIsNotBlamedOnAnEarlierAdd) {
  DeviceFilter gpu = holding(ids);
  gpu.add(on_device(random_keys(1000)), nullptr, {.allow_overfill = true});
  EXPECT_NO_THROW(gpu.check());
}

TEST_F(Errors, AnEarlierOverfillDoesNotCostAHostAddItsKeys) {
  DeviceFilter gpu = holding(random_keys(300));
  const auto more = random_keys(50, 2);
  EXPECT_THROW(gpu.add(more), OverfillError);
  EXPECT_EQ(gpu.count(more), more.size());
}

TEST_F(Errors, OverfillCanBeAllowedAndRepeatsAreNoOverfill) {
  DeviceFilter gpu = empty();
  const auto keys = on_device(random_keys(100));
  for (int turn = 0; turn < 5; ++turn) gpu.add(keys);
  EXPECT_NO_THROW(gpu.check());
  gpu.add(on_device(random_keys(1000)), nullptr, {.allow_overfill = true});
  EXPECT_NO_THROW(gpu.check());
  gpu.add(keys);
  EXPECT_THROW(gpu.check(), OverfillError);
}

TEST_F(Errors, BadOffsetsAreNotFollowed) {
  for (const std::vector<int32_t>& bad : {std::vector{0, 2, 5}, {0, 2, 1}, {0, 2, -1}}) {
    const CutBytes strings(bad);
    DeviceFilter gpu = empty();
    EXPECT_THAT(flags_of(gpu, strings.keys()), ElementsAre(0, 1));
    EXPECT_THAT([&] { gpu.check(); }, throws<ArgumentError>("offsets", "answered as present"));
    EXPECT_NO_THROW(gpu.check());
    gpu.add(strings.keys());
    EXPECT_THAT([&] { gpu.check(); }, lacks_keys_error());
  }
}

TEST_F(Errors, AFilterThatLacksKeysIsOfNoUseUntilItIsCleared) {
  const CutBytes good({0, 2, 4});
  const CutBytes bad({0, 2, 5});
  const ScratchFolder folder;
  DeviceFilter gpu = empty();
  DeviceFilter other = empty();
  gpu.add(bad.keys());
  EXPECT_THAT(flags_of(gpu, good.keys()), Each(1));  // The host does not know yet.
  for (const std::function<void()>& use : std::vector<std::function<void()>>{
           [&] { gpu.save(folder / "filter"); }, [&] { gpu.save(folder / "filter"); },
           [&] { gpu.check(); }, [&] { gpu.add(good.keys()); }, [&] { flags_of(gpu, good.keys()); },
           [&] { flags_of(gpu, std::vector<std::string>{"cd"}); },
           [&] { static_cast<void>(gpu.view()); }, [&] { other.unite(gpu); },
           [&] { other.intersect(gpu); }, [&] { gpu.unite(other); }}) {
    EXPECT_THAT(use, lacks_keys_error());
  }
  EXPECT_FALSE(std::filesystem::exists(folder / "filter"));
  expect_same_filter(other, Filter::like(other.parameters()));

  gpu.clear();
  gpu.add(good.keys());
  EXPECT_TRUE(gpu.to_filter().contains("cd"));
}

TEST_F(Errors, MergesCarryAnUnseenLackOfKeys) {
  const CutBytes good({0, 2, 4});
  const CutBytes bad({0, 2, 5});
  DeviceFilter part = empty();
  DeviceFilter total = empty();
  DeviceFilter common = empty();
  part.add(bad.keys());
  total.unite(part);
  common.add(good.keys());
  common.intersect(total);
  for (const DeviceFilter* gpu : {&part, &total, &common}) {
    EXPECT_THAT(flags_of(*gpu, good.keys()), Each(1));
    EXPECT_THAT([&] { return gpu->to_filter(); }, lacks_keys_error());
  }
}

TEST_F(Errors, AMergeLeavesAQuerysErrorWithItsOwnFilter) {
  const DeviceFilter part = empty();
  flags_of(part, CutBytes({0, 2, 5}).keys());
  DeviceFilter total = empty();
  total.unite(part);
  EXPECT_NO_THROW(total.synchronize());
  EXPECT_THROW(part.check(), ArgumentError);
}

TEST_F(Errors, PendingErrorsAreAllThrownInTurn) {
  DeviceFilter gpu = empty();
  flags_of(gpu, CutBytes({0, 2, 5}).keys());
  gpu.add(on_device(ids));
  auto answers = room_for(rounded_ids.size());
  const auto floats = on_device(rounded_ids);
  gpu.contains(floats, answers);
  gpu.add(on_device(random_keys(1000)));
  EXPECT_THAT([&] { gpu.check(); }, rounded_id_error());
  EXPECT_THROW(gpu.check(), ArgumentError);
  EXPECT_THROW(gpu.check(), OverfillError);
  EXPECT_NO_THROW(gpu.check());
}

TEST_F(Errors, ACountKeepsAnAddFromSpoilingTheFilter) {
  DeviceFilter gpu = holding(rounded_ids);
  const auto integers = on_device(ids);
  EXPECT_FALSE(gpu.may_refuse_later(on_device(rounded_ids)));
  ASSERT_TRUE(gpu.may_refuse_later(integers));
  EXPECT_THAT([&] { return gpu.count(integers); }, rounded_id_error());
  EXPECT_EQ(gpu.to_filter().key_kind(), KeyKind::kLargeFloats);
}

TEST_F(Errors, BadArraysAreRefusedBeforeAnyKernel) {
  DeviceFilter gpu = empty();
  const auto keys = on_device(random_keys(9));
  auto byte = room_for(1);
  std::vector<uint8_t> host_room(9);
  const DeviceSpan<uint8_t> misplaced(host_room.data(), host_room.size());
  const auto* odd = reinterpret_cast<const char*>(keys.data().get()) + 1;

  EXPECT_THAT([&] { gpu.contains(keys, byte); }, throws<ArgumentError>("9 bytes", "room for 1"));
  EXPECT_THAT([&] { gpu.contains_bitmap(keys, byte); }, throws<ArgumentError>("2 bytes"));
  EXPECT_THAT([&] { return DeviceKeys(keys).with_validity(byte); },
              throws<ArgumentError>("8 bits"));
  EXPECT_THAT([&] { gpu.add(misplaced); }, throws<ArgumentError>("keys are not in GPU memory"));
  EXPECT_THAT([&] { gpu.contains(keys, misplaced); }, throws<ArgumentError>("answers are not in"));
  EXPECT_THAT([&] { gpu.add(DeviceSpan(reinterpret_cast<const int32_t*>(odd), 2)); },
              throws<ArgumentError>("multiple of 4"));
  EXPECT_THAT([&] { gpu.add(std::span(keys.data().get(), keys.size())); },
              throws<ArgumentError>("are in GPU memory"));
  EXPECT_THAT([&] { gpu.add(DeviceKeys::hashed(keys, 5, KeyKind::kBytes)); },
              throws<ArgumentError>("seed 5"));
  expect_same_filter(gpu, Filter::like(gpu.parameters()));
}

TEST_F(Errors, KeysForTheHostAreRefusedInGpuMemory) {
  DeviceFilter gpu = empty();
  const auto words = on_device(random_keys(2));
  const auto* bytes = reinterpret_cast<const char*>(words.data().get());
  const std::span counts(reinterpret_cast<const int64_t*>(bytes), 2);
  const std::vector<uint32_t> offsets{0, 8, 16};
  const std::vector<std::string_view> views{{bytes, 8}, {bytes + 8, 8}};
  const std::vector<int> codes{1, 0};
  const Keys indices = codes;
  const Keys fixed = Keys::fixed(bytes, 8, 2);
  const std::vector columns{indices, fixed};
  for (const Keys& keys : {Keys::times(Family::kDurations, counts, std::chrono::seconds(1)), fixed,
                           Keys(views), Keys::packed(offsets, {bytes, 16}),
                           Keys::dictionary(indices, fixed), Keys::compound(columns)}) {
    EXPECT_THAT([&] { gpu.add(keys); }, throws<ArgumentError>("in GPU memory", "copy them"));
    EXPECT_THAT([&] { return gpu.count(keys); }, throws<ArgumentError>("in GPU memory"));
  }
  expect_same_filter(gpu, Filter::like(gpu.parameters()));
}

TEST_F(Errors, AMissingDeviceOrTooMuchMemoryLeavesTheBackendUsable) {
  EXPECT_FALSE(cuda::available(1000));
  EXPECT_THAT([] { DeviceFilter({.capacity = 1}, 1000); }, throws<cuda::DeviceError>("GPU 1000"));
  EXPECT_THAT([] { DeviceArray<char>(size_t{1} << 50); }, throws<MemoryError>("out of memory"));
  EXPECT_THROW(DeviceArray<double>(SIZE_MAX / 4), MemoryError);
  EXPECT_EQ(holding(ids).indices(on_device(ids)).size(), ids.size());
}

}  // namespace
}  // namespace bloomline::test
